/* The planner's phases, and what they share. A phase returns NULL when it has nothing to try now.
 */
#ifndef PS_SOLVER_DRIVER_PHASES_H
#define PS_SOLVER_DRIVER_PHASES_H

#include "solver/driver/planner.h"

/* The standard recipes and the named schedules, which every layout gets whatever the effort. */
ps_task *ps_next_opening(ps_planner *planner);
/* More starting points, until the round's share for building is spent. */
ps_task *ps_next_build(ps_planner *planner);
/* Annealing of one of the pool's fastest `among`. */
ps_task *ps_next_improvement(ps_planner *planner, int among);
/* The provers' slices of the budget, each when its time has come. */
ps_task *ps_next_proof(ps_planner *planner);
/* --method ilp: GLPK on each open layout in turn, from the best start. */
ps_task *ps_next_program(ps_planner *planner);

/* Whether the method and --without allow any of these techniques. */
bool ps_planner_uses(const ps_planner *planner, unsigned techniques);
/* Negative while building; then from 0 to 1 at the end of the round. */
double ps_planner_progress(const ps_planner *planner);
/* The size for an ordinary task at this point. */
int64_t ps_planner_task_ticks(const ps_planner *planner);
/* Charges its ticks. NULL when out of memory, which ends the solve. */
ps_task *ps_planner_new_task(ps_planner *planner, ps_task_kind kind, const char *method, int layout,
                             int64_t ticks);

#endif
