/* What would help when nothing fits. Each change is tried before it is offered. */
#ifndef PS_CLI_PLAN_REMEDIES_H
#define PS_CLI_PLAN_REMEDIES_H

#include "cli/plan/problem.h"

/* Adds a line of flags for each change that is enough alone, or else for one combination. */
ps_status cli_find_remedies(const cli_problem *problem, ps_notes *remedies, ps_error *err);

#endif
