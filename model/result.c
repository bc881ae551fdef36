#include "model/result.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/check.h"

static ps_status deliver(ps_result *result, bool complete, ps_result **out, ps_error *err) {
    if (!complete) {
        ps_result_free(result);
        return PS_FAIL_NOMEM(err);
    }
    *out = result;
    return PS_OK;
}

ps_status ps_result_new(const ps_workload *workload, const ps_schedule *schedule,
                        const char *method, ps_result **out, ps_error *err) {
    *out = NULL;
    ps_replay *replay;
    PS_TRY(ps_schedule_check(workload, schedule, &replay, err));
    ps_figures figures = replay->figures;
    double *peak_memory = PS_CLONE(double, replay->peak_memory, workload->ranks);
    ps_replay_free(replay);

    ps_result *result = PS_NEW(ps_result, 1);
    if (!result) {
        free(peak_memory);
        return PS_FAIL_NOMEM(err);
    }
    result->workload = ps_workload_copy(workload);
    result->schedule = ps_schedule_copy(schedule);
    result->figures = figures;
    result->peak_memory = peak_memory;
    result->outcome = ps_figures_value(figures, workload->objective) > 0 ? PS_FEASIBLE : PS_OPTIMAL;
    snprintf(result->method, sizeof result->method, "%s", method);
    return deliver(result, result->workload && result->schedule && peak_memory, out, err);
}

ps_status ps_result_infeasible(const ps_workload *workload, const double *minimum_memory,
                               ps_result **out, ps_error *err) {
    *out = NULL;
    ps_result *result = PS_NEW(ps_result, 1);
    if (!result)
        return PS_FAIL_NOMEM(err);
    result->workload = ps_workload_copy(workload);
    result->minimum_memory = PS_CLONE(double, minimum_memory, workload->ranks);
    result->outcome = PS_INFEASIBLE;
    return deliver(result, result->workload && result->minimum_memory, out, err);
}

void ps_result_free(ps_result *result) {
    if (!result)
        return;
    ps_workload_free(result->workload);
    ps_schedule_free(result->schedule);
    free(result->peak_memory);
    free(result->minimum_memory);
    free(result);
}

ps_status ps_result_raise_bound(ps_result *result, double bound, const char *name, ps_error *err) {
    if (!result->schedule || !(bound > result->lower_bound))
        return PS_OK;
    double value = ps_result_value(result);
    if (bound > value * (1 + PS_PROOF_TOLERANCE))
        return PS_FAIL(err, PS_ERR_INTERNAL, "the %s bound %.12g is above a schedule of %.12g",
                       name, bound, value);
    /* A bound that differs from the objective by rounding alone is shown as equal to it. */
    result->lower_bound = bound > value * (1 - 1e-11) ? value : bound;
    snprintf(result->bound, sizeof result->bound, "%s", name);
    if (ps_bound_proves(bound, value))
        result->outcome = PS_OPTIMAL;
    return PS_OK;
}

double ps_result_value(const ps_result *result) {
    return result->schedule ? ps_figures_value(result->figures, result->workload->objective)
                            : INFINITY;
}

double ps_result_gap(const ps_result *result) {
    double value = ps_result_value(result);
    return value > result->lower_bound ? value / result->lower_bound - 1 : 0;
}

const char *ps_outcome_name(ps_outcome outcome) {
    static const char *const names[] = {"unknown", "feasible", "optimal", "infeasible"};
    return names[outcome];
}
