/* Results as text for people. */
#ifndef PS_CLI_REPORT_H
#define PS_CLI_REPORT_H

#include <stdio.h>

#include "model/result.h"

/* Returned by value, so that a call can be an argument of printf: cli_percent(x).text. */
typedef struct {
    char text[160];
} cli_text;

cli_text cli_format(const char *format, ...) PS_PRINTF(1, 2);
/* "35332", or "18.52 ms" when the workload's times had units. */
cli_text cli_time(const ps_workload *workload, double time);
/* "3.5", or "1.2 GiB" when its memory had units; "none" for INFINITY. */
cli_text cli_memory(const ps_workload *workload, double memory);
/* The same, rounded up, so that it works when typed as a cap. */
cli_text cli_needed_memory(const ps_workload *workload, double memory);
/* The workload's memory limit, "none" or "per rank". */
cli_text cli_cap(const ps_workload *workload);
/* "4 ranks, 10 microbatches". */
cli_text cli_shape(const ps_workload *workload);
/* A number of bytes, such as "1.2 GiB". */
cli_text cli_bytes(double bytes);
/* 0.1234 as "12.34%"; "-" when it is not finite. */
cli_text cli_percent(double share);
/* "linear", "v, 2 chunks" or "explicit, 6 stages". */
cli_text cli_placement(const ps_layout *layout);
/* "optimal", "gap 1.20%" or "infeasible". */
cli_text cli_certificate(const ps_result *result);
/* For an infeasible result: the smallest cap that serves all ranks. */
cli_text cli_smallest_cap(const ps_result *result);

/* One line of a report: the label in a column of its own, then the text. */
void cli_report_line(FILE *out, const char *label, const char *format, ...) PS_PRINTF(3, 4);
/* Lines for the shape, step time, bubble rate, peak memory per rank and bottleneck rank. */
void cli_report_figures(FILE *out, const ps_workload *workload, const ps_replay *replay);
/* A row of letters per rank, 80 columns wide, with a legend. Many ranks are sampled. */
void cli_report_timeline(FILE *out, const ps_workload *workload, const ps_replay *replay);
/* All of these with the certificate and the speed-up over 1F1B, on one screen; for an infeasible
 * result, the smallest cap that works. */
ps_status cli_report_result(FILE *out, const ps_result *result, ps_error *err);

#endif
