/* A command line, a word per line. No command runs, and no file that it names is opened. */
#include <string.h>

#include "cli/args.h"
#include "cli/registry.h"
#include "cli/sweep_grid.h"
#include "tests/fuzz/fuzz.h"

#define MAX_WORDS 64

static void read_values(const cli_command *command, const cli_args *args) {
    ps_error err = {0};
    ps_options options;
    ps_options_init(&options);
    for (int i = 0; i < args->known.count; i++)
        if (args->known.groups[i] == CLI_GROUP_SEARCH && args->values[i])
            fuzz_accepted(
                ps_options_set(&options, args->known.flags[i].name, args->values[i], &err), &err);
    if (cli_operand_count(args) > 0)
        return;
    if (strcmp(command->name, "sweep") == 0) {
        cli_grid grid = {0};
        fuzz_accepted(cli_grid_read(args, &grid, &err), &err);
        cli_grid_release(&grid);
    } else if (command->shared_flags & CLI_WORKLOAD_FLAGS) {
        ps_workload *workload = NULL;
        if (fuzz_accepted(cli_workload(args, &workload, &err), &err))
            ps_workload_free(workload);
    }
}

void fuzz_text(char *text) {
    const char *words[MAX_WORDS] = {""};
    int count = 0;
    while (text && count < MAX_WORDS)
        words[count++] = strsep(&text, "\n");
    ps_error err = {0};
    const cli_command *command = NULL;
    if (!fuzz_accepted(cli_command_find(words[0], &command, &err), &err))
        return;
    cli_args args;
    if (fuzz_accepted(cli_args_parse(command, count - 1, words + 1, &args, &err), &err))
        read_values(command, &args);
    cli_args_release(&args);
}
