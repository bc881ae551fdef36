/* A checked schedule with its figures and its certificate, or the reason that there is none. */
#ifndef PS_MODEL_RESULT_H
#define PS_MODEL_RESULT_H

#include "model/replay.h"

#define PS_NAME_SIZE 48

typedef struct ps_result {
    ps_workload *workload;
    ps_schedule *schedule; /* NULL when infeasible */
    ps_figures figures;
    double *peak_memory;    /* per rank; NULL when infeasible */
    double *minimum_memory; /* per rank; only when infeasible */
    double lower_bound;
    char bound[PS_NAME_SIZE];  /* the bound that binds */
    char method[PS_NAME_SIZE]; /* what found the schedule */
    char note[256];            /* something the user should know, such as a skipped method */
    ps_outcome outcome;
    bool cached;
    bool interrupted; /* the stop callback ended the search */
    double effort;    /* the work that was spent, in units of --effort */
    double seconds;
} ps_result;

/* Runs the checker and copies both arguments. The result starts with a lower bound of 0. */
ps_status ps_result_new(const ps_workload *workload, const ps_schedule *schedule,
                        const char *method, ps_result **out, ps_error *err);
ps_status ps_result_infeasible(const ps_workload *workload, const double *minimum_memory,
                               ps_result **out, ps_error *err);
void ps_result_free(ps_result *result);

/* Keeps the bound if it is higher, and updates the outcome. A bound above the schedule's own
 * objective is false: PS_ERR_INTERNAL, and the result stays as it was. */
ps_status ps_result_raise_bound(ps_result *result, double bound, const char *name, ps_error *err);

double ps_result_value(const ps_result *result);
/* value / lower_bound - 1; INFINITY without a bound. */
double ps_result_gap(const ps_result *result);
const char *ps_outcome_name(ps_outcome outcome);

static inline bool ps_bound_proves(double bound, double value) {
    return bound >= value * (1 - PS_PROOF_TOLERANCE / 2);
}

#endif
