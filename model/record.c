#include "model/record.h"

#include <string.h>

void ps_record_release(ps_record *record) {
    ps_result_free(record->result);
    record->result = NULL;
    record->attempt_count = 0;
}

bool ps_record_add_attempt(ps_record *record, const ps_attempt *attempt) {
    for (int i = 0; i < record->attempt_count; i++) {
        ps_attempt *known = &record->attempts[i];
        if (known->seed != attempt->seed || strcmp(known->method, attempt->method) != 0)
            continue;
        bool longer = attempt->effort > known->effort || attempt->seconds > known->seconds;
        known->effort = ps_max(known->effort, attempt->effort);
        known->seconds = ps_max(known->seconds, attempt->seconds);
        return longer;
    }
    if (record->attempt_count == PS_MAX_ATTEMPTS) {
        record->attempt_count--;
        memmove(record->attempts, record->attempts + 1, sizeof *attempt * (PS_MAX_ATTEMPTS - 1));
    }
    record->attempts[record->attempt_count++] = *attempt;
    return true;
}

double ps_result_peak(const ps_result *result) {
    double peak = 0;
    for (int rank = 0; rank < result->workload->ranks; rank++)
        peak = ps_max(peak, result->peak_memory[rank]);
    return peak;
}

ps_workload *ps_workload_with_cap(const ps_workload *workload, double cap) {
    ps_workload *copy = ps_workload_copy(workload);
    if (copy)
        ps_values_set_single(&copy->memory_limit, cap);
    return copy;
}

static bool peaks_fit(const ps_result *result, const ps_workload *workload) {
    for (int rank = 0; rank < workload->ranks; rank++)
        if (!ps_memory_fits(result->peak_memory[rank], ps_values_at(&workload->memory_limit, rank)))
            return false;
    return true;
}

/* Then every schedule of `tight` is one of `loose`, so a bound for `loose` holds for both. */
static bool caps_cover(const ps_workload *loose, const ps_workload *tight) {
    for (int rank = 0; rank < tight->ranks; rank++)
        if (ps_values_at(&loose->memory_limit, rank) < ps_values_at(&tight->memory_limit, rank))
            return false;
    return true;
}

/* A bound that the result's own schedule disproves is refused, and so is forgotten. */
static bool take_bound(ps_result *result, const ps_result *other) {
    double before = result->lower_bound;
    return other->lower_bound > before &&
           ps_result_raise_bound(result, other->lower_bound, other->bound, NULL) == PS_OK &&
           result->lower_bound > before;
}

static ps_status take_schedule(const ps_workload *workload, ps_result **result,
                               const ps_result *other, ps_error *err) {
    ps_result *taken = NULL, *old = *result;
    PS_TRY(ps_result_new(workload, other->schedule, other->method, &taken, err));
    if (old) {
        take_bound(taken, old);
        memcpy(taken->note, old->note, sizeof taken->note);
        taken->cached = old->cached;
        taken->interrupted = old->interrupted;
        taken->effort = old->effort;
        taken->seconds = old->seconds;
        ps_result_free(old);
    }
    *result = taken;
    return PS_OK;
}

ps_status ps_result_absorb(const ps_workload *workload, ps_result **result, const ps_result *other,
                           bool *changed, ps_error *err) {
    if (!other || !other->schedule || (*result && !(*result)->schedule))
        return PS_OK;
    bool faster =
        !*result || ps_figures_better(other->figures, (*result)->figures, workload->objective);
    if (faster && peaks_fit(other, workload)) {
        PS_TRY(take_schedule(workload, result, other, err));
        *changed = true;
    }
    if (*result && caps_cover(other->workload, (*result)->workload) && take_bound(*result, other))
        *changed = true;
    return PS_OK;
}
