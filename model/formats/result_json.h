/* Schedules and results as JSON. The writers return NULL or false when out of memory. */
#ifndef PS_MODEL_FORMATS_RESULT_JSON_H
#define PS_MODEL_FORMATS_RESULT_JSON_H

#include <jansson.h>

#include "model/result.h"

/* Adds `placement` and `schedule` to an object. */
bool ps_json_add_schedule(json_t *object, const ps_schedule *schedule);
/* Adds span, makespan, bubble_rate, bubble_overhead and peak_memory to an object. */
bool ps_json_add_figures(json_t *object, ps_figures figures, ps_objective objective,
                         const double *peak_memory, int ranks);
json_t *ps_result_to_json(const ps_result *result);

/* Reads `placement` and `schedule` from a saved result. Nothing is replayed yet. */
ps_status ps_schedule_from_json(const json_t *object, ps_schedule **out, ps_error *err);

#endif
