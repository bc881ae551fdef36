#include "model/workload.h"

#include <math.h>
#include <stdlib.h>

void ps_values_set_single(ps_values *values, double single) {
    free(values->list);
    *values = (ps_values){.single = single};
}

ps_status ps_values_set_list(ps_values *values, const double *list, int count, ps_error *err) {
    double *copy = PS_CLONE(double, list, count);
    if (!copy)
        return PS_FAIL_NOMEM(err);
    free(values->list);
    *values = (ps_values){.count = count, .list = copy};
    return PS_OK;
}

ps_workload *ps_workload_new(void) {
    ps_workload *workload = PS_NEW(ps_workload, 1);
    if (!workload)
        return NULL;
    workload->activation.single = workload->retained.single = 1;
    workload->memory_limit.single = INFINITY;
    workload->split_backward = true;
    workload->encoder_window = 3;
    return workload;
}

#define VALUE_FIELDS 7

static ps_values *value_field(ps_workload *workload, int index) {
    ps_values *fields[VALUE_FIELDS] = {&workload->forward,         &workload->backward_input,
                                       &workload->backward_weight, &workload->activation,
                                       &workload->retained,        &workload->comm,
                                       &workload->memory_limit};
    return fields[index];
}

ps_workload *ps_workload_copy(const ps_workload *workload) {
    ps_workload *copy = PS_CLONE(ps_workload, workload, 1);
    if (!copy)
        return NULL;
    bool complete = true;
    for (int i = 0; i < VALUE_FIELDS; i++) {
        ps_values *values = value_field(copy, i);
        values->list = values->count ? PS_CLONE(double, values->list, values->count) : NULL;
        complete = complete && (values->list || !values->count);
    }
    if (copy->stage_rank) {
        copy->stage_rank = PS_CLONE(int, copy->stage_rank, copy->stage_rank_count);
        complete = complete && copy->stage_rank;
    }
    if (complete)
        return copy;
    ps_workload_free(copy);
    return NULL;
}

void ps_workload_free(ps_workload *workload) {
    if (!workload)
        return;
    for (int i = 0; i < VALUE_FIELDS; i++)
        free(value_field(workload, i)->list);
    free(workload->stage_rank);
    free(workload);
}

int ps_workload_listed_stages(const ps_workload *workload) {
    const ps_values *lists[] = {&workload->forward, &workload->backward_input,
                                &workload->backward_weight, &workload->activation,
                                &workload->retained};
    for (int i = 0; i < PS_COUNT(lists); i++)
        if (lists[i]->count)
            return lists[i]->count;
    return workload->comm.count ? workload->comm.count + 1 : 0;
}

const char *ps_placement_name(ps_placement placement) {
    static const char *const names[] = {"auto", "linear", "interleaved", "v", "explicit"};
    return names[placement];
}

const char *ps_objective_name(ps_objective objective) {
    return objective == PS_SPAN ? "span" : "makespan";
}
