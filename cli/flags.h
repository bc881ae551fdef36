/* Every flag that a command takes: for the parser, the help, the man page and completion. */
#ifndef PS_CLI_FLAGS_H
#define PS_CLI_FLAGS_H

#include "cli/command.h"

typedef enum {
    CLI_GROUP_OWN,
    CLI_GROUP_WORKLOAD,
    CLI_GROUP_SEARCH,
    CLI_GROUP_CACHE,
    CLI_GROUP_GENERAL,
    CLI_GROUPS
} cli_flag_group;
const char *cli_group_title(cli_flag_group group);

/* The placeholder of a flag that may stand alone for true, or as --no-NAME for false. */
#define CLI_BOOLEAN "BOOL"

#define CLI_MAX_FLAGS 128
typedef struct cli_flag_set {
    int count;
    cli_flag flags[CLI_MAX_FLAGS];
    cli_flag_group groups[CLI_MAX_FLAGS]; /* ascending */
} cli_flag_set;

void cli_command_flags(const cli_command *command, cli_flag_set *set);
/* The index of the flag, in any spelling of its name, or -1. */
int cli_flag_find(const cli_flag_set *set, const char *name);
int cli_flag_find_letter(const cli_flag_set *set, char letter);

#endif
