/* CPLEX LP format, as GLPK, CBC, HiGHS and the commercial solvers read it. */
#ifndef PS_SOLVER_MILP_LP_FORMAT_H
#define PS_SOLVER_MILP_LP_FORMAT_H

#include <stdio.h>

#include "solver/milp/program.h"

/* One line of comment, for the head of the file. */
void ps_lp_comment(FILE *file, const char *format, ...) PS_PRINTF(2, 3);
/* The program must be ready and have a column. Write errors are left in the stream. */
void ps_lp_write(FILE *file, const ps_milp *milp);

#endif
