/* All that `plan` has to say, and its two forms. */
#ifndef PS_CLI_PLAN_OUTCOME_H
#define PS_CLI_PLAN_OUTCOME_H

#include <stdio.h>

#include "cli/plan/trainers.h"

typedef struct cli_plan_outcome {
    const cli_problem *problem;
    ps_partition_answer answer;
    bool cached;
    double seconds;
    const ps_split *split;   /* the best, or the closest when nothing fits */
    const ps_result *result; /* NULL when nothing fits */
    ps_split_sums sums;      /* of that split */
    cli_trainer_flags trainers[CLI_TRAINERS];
    ps_notes remedies;
} cli_plan_outcome;

void cli_plan_report(FILE *out, const cli_plan_outcome *outcome);
/* NULL when out of memory. */
json_t *cli_plan_json(const cli_plan_outcome *outcome);

#endif
