/* The states that have made the same number of decisions, without those that are dominated:
 * of two with equal counters, one that is nowhere earlier than the other is not needed. */
#ifndef PS_SOLVER_EXACT_LAYER_H
#define PS_SOLVER_EXACT_LAYER_H

#include "solver/exact/state.h"

typedef struct ps_layer {
    const ps_space *space;
    int capacity; /* in states */
    int count;    /* with those that were dominated later, whose bound is INFINITY */
    char *records;
    struct ps_slot *slots;
    int slot_count; /* in use; a power of 2 */
    int64_t ticks;
} ps_layer;

/* Release it even after a failure. */
ps_status ps_layer_init(ps_layer *layer, const ps_space *space, int capacity, ps_error *err);
void ps_layer_release(ps_layer *layer);
/* Empties it, to receive about `expected` states. */
void ps_layer_clear(ps_layer *layer, int expected);

static inline ps_partial *ps_layer_state(const ps_layer *layer, int index) {
    return (ps_partial *)(layer->records + (size_t)index * layer->space->size);
}
/* Where to build a state before adding it. There is always room for it. */
static inline ps_partial *ps_layer_draft(const ps_layer *layer) {
    return ps_layer_state(layer, layer->count);
}
/* Adds the settled draft, unless it is dominated. False if it is lost for lack of room. */
bool ps_layer_add_draft(ps_layer *layer);

#endif
