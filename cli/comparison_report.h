/* A comparison as a table and as a picture. */
#ifndef PS_CLI_COMPARISON_REPORT_H
#define PS_CLI_COMPARISON_REPORT_H

#include <stdio.h>

#include "solver/compare.h"

void cli_report_comparison(FILE *out, const ps_comparison *comparison);
/* Every row's timeline, on one time axis. */
ps_status cli_comparison_svg(FILE *out, const ps_comparison *comparison, ps_error *err);

#endif
