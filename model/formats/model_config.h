/* A Hugging Face config.json. */
#ifndef PS_MODEL_FORMATS_MODEL_CONFIG_H
#define PS_MODEL_FORMATS_MODEL_CONFIG_H

#include "model/cost/transformer.h"
#include "model/formats/json.h"

/* A model_type that the cost model does not know is PS_ERR_INPUT, never a guess. */
ps_status ps_model_config_read(const json_t *config, ps_transformer *model, ps_error *err);

#endif
