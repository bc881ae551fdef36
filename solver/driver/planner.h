/* Decides what to try next: openings, then starting points, then annealing with proofs between. */
#ifndef PS_SOLVER_DRIVER_PLANNER_H
#define PS_SOLVER_DRIVER_PLANNER_H

#include "solver/driver/state.h"

#define PS_TICKS_PER_START 400 /* per action: building one schedule, quenching and checking it */

typedef struct ps_planner {
    ps_solve_state *state;
    int threads;
    int lag;     /* how many tasks run side by side */
    int actions; /* on the largest layout */
    double ticks_per_effort;
    int64_t budget;   /* ticks for this round; a time limit starts one round after another */
    int64_t origin;   /* ticks spent before it */
    int64_t building; /* the first part of the budget, which goes mostly to starting points */
    int planned, openings, builds, proofs;
    ps_random random;
} ps_planner;

void ps_planner_init(ps_planner *planner, ps_solve_state *state);
/* ps_work's `plan` and `merge`. */
ps_task *ps_planner_plan(ps_planner *planner, int *lag);
bool ps_planner_merge(ps_planner *planner, ps_task *task);

#endif
