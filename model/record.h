/* What is remembered about one workload: its best result, and how hard it has been searched. */
#ifndef PS_MODEL_RECORD_H
#define PS_MODEL_RECORD_H

#include "model/result.h"

/* The longest search that one method has made with one seed. */
typedef struct ps_attempt {
    char method[16];
    int64_t seed;
    double effort, seconds;
} ps_attempt;

#define PS_MAX_ATTEMPTS 16
typedef struct ps_record {
    ps_result *result; /* NULL when nothing is known; never infeasible */
    int attempt_count;
    ps_attempt attempts[PS_MAX_ATTEMPTS]; /* oldest first */
} ps_record;

/* Frees the result and leaves the record empty. */
void ps_record_release(ps_record *record);
/* A full list forgets its oldest attempt. True if the record did not cover this one already. */
bool ps_record_add_attempt(ps_record *record, const ps_attempt *attempt);

/* Takes from `other`, a result for the same workload under any cap, whatever improves *result:
 * its schedule if that is faster and fits, and its bound if its cap is no tighter. *result may be
 * NULL at first, and may be replaced. `workload` may be its own. Sets *changed when something was
 * taken. */
ps_status ps_result_absorb(const ps_workload *workload, ps_result **result, const ps_result *other,
                           bool *changed, ps_error *err);

/* The highest peak of any rank. */
double ps_result_peak(const ps_result *result);
/* A copy with one cap for all ranks (INFINITY for none); NULL when out of memory. */
ps_workload *ps_workload_with_cap(const ps_workload *workload, double cap);

#endif
