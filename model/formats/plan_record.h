/* One action of a plan as text: its label, and its record in JSON. */
#ifndef PS_MODEL_FORMATS_PLAN_RECORD_H
#define PS_MODEL_FORMATS_PLAN_RECORD_H

#include "model/formats/line.h"
#include "model/simulation/plan.h"

/* What every record of a plan needs, worked out once. */
typedef struct ps_namer {
    const ps_replay *replay;
    const int *original_index;
    bool chunked;
    ps_reason reasons[PS_REASONS]; /* sorted by name */
} ps_namer;

ps_namer ps_namer_of(const ps_plan *plan);

/* "F3-C1", or "F3" without chunks. */
void ps_put_step_label(ps_line *line, const ps_namer *namer, int step);
/* The members of the record, without the braces around them. */
void ps_put_step_record(ps_line *line, const ps_namer *namer, int step);

#endif
