/* The help texts, made from the commands' and flags' own tables. */
#ifndef PS_CLI_HELP_H
#define PS_CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

/* Continues a line that has `column` characters from `indent`, where it also wraps to, and ends it.
 * Newlines are kept. */
void cli_print_wrapped(FILE *file, const char *text, int column, int indent);

void cli_print_overview(FILE *file);
void cli_print_help(FILE *file, const cli_command *command);

#endif
