/* The man page and bash completion, written during the build from the commands' own tables. */
#ifndef PS_CLI_MANUAL_MANUAL_H
#define PS_CLI_MANUAL_MANUAL_H

#include <stdio.h>

void cli_write_man_page(FILE *file);
void cli_write_completion(FILE *file);

#endif
