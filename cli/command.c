#include "cli/command.h"

#include <stdio.h>

int cli_fail(const ps_error *err) {
    fprintf(stderr, "pipesolve: %s\n", err->message);
    if (err->status == PS_ERR_INPUT)
        return CLI_EXIT_USAGE;
    return err->status == PS_ERR_SCHEDULE ? CLI_EXIT_INFEASIBLE : CLI_EXIT_SYSTEM;
}
