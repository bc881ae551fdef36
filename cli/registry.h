/* The commands that this build has: one for each file in commands/. */
#ifndef PS_CLI_REGISTRY_H
#define PS_CLI_REGISTRY_H

#include "cli/command.h"

/* In the order of their positions; NULL past the last. */
const cli_command *cli_command_at(int index);
/* An unknown name gets a suggestion. */
ps_status cli_command_find(const char *name, const cli_command **out, ps_error *err);

#endif
