/* A schedule that the user gives by name or in a file. */
#ifndef PS_CLI_SCHEDULE_FILE_H
#define PS_CLI_SCHEDULE_FILE_H

#include "cli/command.h"
#include "model/schedule.h"

typedef struct cli_schedule_file {
    const char *path;
    ps_schedule *schedule;
    json_t *workload; /* a saved result's own; NULL for a CSV */
} cli_schedule_file;

/* Whether the text means a file. A schedule's name wins over a file of the same name. */
bool cli_names_a_file(const char *text);
/* Reads a PyTorch CSV or a saved result, whichever the content is. */
ps_status cli_schedule_file_read(const char *path, cli_schedule_file *file, ps_error *err);
void cli_schedule_file_release(cli_schedule_file *file);

/* As cli_workload, with `file` (which may be NULL) supplying what the user left out: a saved
 * result's workload if there is no operand, and otherwise the ranks and microbatches. */
ps_status cli_workload_beside(const cli_args *args, const cli_schedule_file *file,
                              ps_workload **out, ps_error *err);

#endif
