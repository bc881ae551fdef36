/* Longest paths through the route, the order of microbatches, and memory. */
#ifndef PS_SOLVER_BOUNDS_PATHS_H
#define PS_SOLVER_BOUNDS_PATHS_H

#include "solver/bounds/route.h"

/* What is known of every action on the route, at microbatch * legs + leg. */
typedef struct ps_windows {
    double *head; /* it starts no earlier */
    double *tail; /* the objective is at least its start plus this */
} ps_windows;

ps_status ps_bound_paths(const ps_route *route, double *bound, ps_error *err);

/* Allocates the windows in `arena` and fills them from the paths. */
ps_status ps_windows_init(ps_windows *windows, const ps_route *route, ps_arena *arena,
                          ps_error *err);
/* Passes raised heads and tails on along the paths. */
ps_status ps_windows_propagate(ps_windows *windows, const ps_route *route, ps_error *err);

#endif
