/* The command line after the command's name. Parsing neither prints nor exits. */
#ifndef PS_CLI_ARGS_H
#define PS_CLI_ARGS_H

#include "cli/flags.h"

struct cli_args {
    cli_flag_set known;
    const char *values[CLI_MAX_FLAGS]; /* per known flag; NULL when it was not given */
    int operand_count;
    const char **operands;
};

/* The words must outlive `args`. Release it whatever the status. The last of a repeated flag wins,
 * and with --help the operands are not counted. */
ps_status cli_args_parse(const cli_command *command, int count, const char *const *words,
                         cli_args *args, ps_error *err);
void cli_args_release(cli_args *args);

#endif
