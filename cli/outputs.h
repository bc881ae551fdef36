/* The files that a command writes for one schedule: --csv, --svg and --trace. */
#ifndef PS_CLI_OUTPUTS_H
#define PS_CLI_OUTPUTS_H

#include "cli/command.h"
#include "model/schedule.h"

/* For a command's `flags`. */
extern const cli_flag cli_output_flags[];

/* Writes every file that the flags ask for, and for a CSV the lines to paste (on stderr under
 * --json). Call it after printing the result, which a bad path then cannot cost. A file that fails
 * is reported and the others are still written. Returns the exit status. `title` heads the picture.
 */
int cli_write_outputs(const cli_args *args, const ps_workload *workload,
                      const ps_schedule *schedule, const char *title);

#endif
