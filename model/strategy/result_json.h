/* What `pipesolve strategy --json` prints. */
#ifndef PS_MODEL_STRATEGY_RESULT_JSON_H
#define PS_MODEL_STRATEGY_RESULT_JSON_H

#include "model/strategy/result.h"

/* Both return NULL when out of memory. */
json_t *ps_strategy_result_to_json(const ps_strategy_result *result);
json_t *ps_strategy_curve_to_json(ps_strategy_result *const *points, int count);

#endif
