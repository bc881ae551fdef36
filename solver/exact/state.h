/* A partial schedule of a shop, reduced to what its future depends on: counters and times. */
#ifndef PS_SOLVER_EXACT_STATE_H
#define PS_SOLVER_EXACT_STATE_H

#include "solver/exact/shop.h"

/* A record of ps_states.size bytes. After the times comes the key, in int16_t: a count per task,
 * the task that each machine is waiting to run (plus 1, or 0), and whether to skip a decision. */
typedef struct ps_state {
    double bound;     /* no completion is faster */
    double lateness;  /* the sum of the times */
    double idle;      /* of all machines so far, plus a constant; it ranks equal bounds */
    uint32_t options; /* bits of the tasks that `machine` may run next; 0 when complete */
    int16_t machine;
    int16_t choice; /* the task that led here from the parent, or -1 */
    int32_t parent;
    int32_t next;   /* in a layer, the next state with the same key */
    double times[]; /* each machine's clock, then when each microbatch in flight can go on */
} ps_state;

/* The shape of a shop's states, and room to work on one. */
typedef struct ps_states {
    const ps_shop *shop;
    size_t size, key_offset, key_size; /* in bytes, all multiples of 8 */
    double tolerance;                  /* times that differ by less are equal */
    double *start;                     /* per task */
    double *free_at;                   /* per machine */
    int64_t ticks_per_step;
} ps_states;

size_t ps_state_size(const ps_shop *shop);
/* Allocates in `arena`, whose `failed` tells whether it could. */
void ps_states_init(ps_states *states, const ps_shop *shop, ps_arena *arena);

static inline int16_t *ps_state_key(const ps_states *states, const ps_state *state) {
    return (int16_t *)((char *)state + states->key_offset);
}
/* How many of the times are in use. */
static inline int ps_state_times(const ps_states *states, const ps_state *state) {
    const int16_t *count = ps_state_key(states, state);
    return states->shop->machine_count + count[0] - count[states->shop->link_tasks - 1];
}

void ps_state_start(const ps_states *states, ps_state *state);
/* Takes one of the state's options, by its bit's position. The state must then be settled. */
void ps_state_choose(const ps_states *states, ps_state *state, int option);
/* Raises the times to what the counters imply, and finds the bound and the next options.
 * The bound is INFINITY at a deadlock; at `cutoff` or above, the rest is left undone. */
void ps_state_settle(const ps_states *states, ps_state *state, double cutoff);

#endif
