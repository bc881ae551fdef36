#include "solver/strategy/search.h"

#include <stdlib.h>

#include "solver/milp/backend.h"

/* A cost this many times the optimum, as users write to forbid something, drowns the others in the
 * back end's tolerances. */
#define DROWNING 1e3

static ps_status solve_program(ps_strategy_program *program, ps_control *control, int *choice,
                               ps_strategy_finding *finding, ps_error *err) {
    /* For memory any solution will do, since the caller goes on below it. */
    ps_milp_request request = {.enough = program->task.for_memory ? INFINITY : -INFINITY,
                               .ticks = INT64_MAX,
                               .control = control};
    *finding = (ps_strategy_finding){0};
    for (bool refuted = true; refuted;) {
        ps_milp_answer answer;
        PS_TRY(ps_milp_solve(&program->milp, &request, &answer, err));
        finding->found =
            answer.values && ps_strategy_program_accept(program, answer.values, choice);
        finding->complete = answer.outcome == PS_OPTIMAL || answer.outcome == PS_INFEASIBLE;
        finding->bound = ps_max(finding->bound, answer.bound * program->unit);
        refuted = answer.values && !finding->found;
        free(answer.values);
    }
    return PS_OK;
}

static ps_status search_once(ps_strategy_task task, ps_control *control, int *choice,
                             ps_strategy_finding *finding, double *dearest, ps_error *err) {
    ps_strategy_program program;
    ps_status status = ps_strategy_program_build(&program, task, err);
    if (status == PS_OK)
        status = solve_program(&program, control, choice, finding, err);
    *dearest = program.dearest;
    ps_strategy_program_release(&program);
    return status;
}

ps_status ps_strategy_search(ps_strategy_task task, ps_control *control, int *choice,
                             ps_strategy_finding *finding, ps_error *err) {
    *finding = (ps_strategy_finding){0};
    if (ps_control_stopped(control))
        return PS_OK;
    for (;;) {
        double dearest = 0;
        PS_TRY(search_once(task, control, choice, finding, &dearest, err));
        if (!finding->found || task.for_memory)
            return PS_OK;
        double objective = ps_choice_objective(task.priced, task.slowest, choice);
        if (dearest <= DROWNING * objective || task.ceiling <= objective)
            return PS_OK;
        if (!finding->complete) {
            finding->bound = 0;
            return PS_OK;
        }
        task.ceiling = objective;
    }
}

/* More than any choice needs. */
static double ample_budget(const ps_priced *priced) {
    double total = 1;
    for (int node = 0; node < priced->flow->node_count; node++) {
        double most = 0;
        for (int at = 0; at < priced->nodes[node].count; at++) {
            const ps_strategy *strategy = &priced->nodes[node].strategies[at];
            most = ps_max(most, priced->nodes[node].repeat * strategy->const_bytes +
                                    strategy->peak_bytes);
        }
        total += most;
    }
    return ceil(2 * total);
}

/* The first answer is usually the smallest, so every other probe is just below the best so far.
 * The rest bisect, which bounds their number. */
ps_status ps_strategy_shrink(ps_strategy_task task, ps_control *control, int *choice,
                             double *smallest, bool *complete, ps_error *err) {
    double failed = floor(task.budget.bytes);
    task.for_memory = true;
    for (int probe = 0;; probe++) {
        double below = ps_min(floor(nextafter(*smallest, 0)), ample_budget(task.priced));
        if (below <= failed)
            return PS_OK;
        task.budget.bytes = probe < 2 || probe % 2 ? below : ceil((failed + below) / 2);
        ps_strategy_finding finding;
        PS_TRY(ps_strategy_search(task, control, choice, &finding, err));
        if (finding.found) {
            *smallest = ceil(ps_choice_need(task.priced, task.budget.per_stage, choice));
        } else if (finding.complete && task.budget.bytes > failed) {
            failed = task.budget.bytes;
        } else {
            *complete = false;
            return PS_OK;
        }
    }
}
