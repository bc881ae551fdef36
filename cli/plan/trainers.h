/* A split in the words of the trainers that can take one. */
#ifndef PS_CLI_PLAN_TRAINERS_H
#define PS_CLI_PLAN_TRAINERS_H

#include "cli/plan/problem.h"

typedef struct cli_trainer_flags {
    const char *trainer;
    char *flags;      /* one to a line; NULL if the trainer cannot express the split */
    const char *note; /* then why not; otherwise what the flags leave out, or NULL */
} cli_trainer_flags;

#define CLI_TRAINERS 2
/* The caller frees each `flags`, whatever the status. */
ps_status cli_trainers_describe(const cli_problem *problem, const ps_split *split,
                                cli_trainer_flags trainers[CLI_TRAINERS], ps_error *err);

#endif
