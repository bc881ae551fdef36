/* The choices that led to each expanded state, from which a schedule is read back. */
#ifndef PS_SOLVER_EXACT_TRAIL_H
#define PS_SOLVER_EXACT_TRAIL_H

#include "model/schedule.h"
#include "solver/exact/state.h"

/* Starts zeroed. */
typedef struct ps_trail {
    struct ps_mark *marks;
    int count, capacity;
    bool failed; /* out of memory; ps_trail_schedule reports it */
} ps_trail;

/* Records how the state was reached, and returns the `parent` for its children. */
int ps_trail_add(ps_trail *trail, const ps_partial *state);
/* The schedule behind a complete state of a shop that keeps every rank whole. */
ps_status ps_trail_schedule(ps_trail *trail, const ps_shop *shop, const ps_partial *last,
                            ps_schedule **out, ps_error *err);
void ps_trail_release(ps_trail *trail);

#endif
