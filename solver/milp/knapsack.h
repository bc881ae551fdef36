/* A limit on a sum of weights that may span many powers of ten, such as bytes. A back end cannot
 * tell 1e11 from 1e11 + 1, so the row that it gets is slightly loose. Its owner checks each
 * solution exactly, and refutes those that pass the row but not the check. */
#ifndef PS_SOLVER_MILP_KNAPSACK_H
#define PS_SOLVER_MILP_KNAPSACK_H

#include "solver/milp/program.h"

/* The items of a choice lie together, and other rows make exactly one of them hold. */
typedef struct ps_knapsack_item {
    int choice;
    ps_literal literal;
    double weight;
} ps_knapsack_item;

typedef struct ps_knapsack {
    int count;
    ps_knapsack_item *items;
    double limit;
} ps_knapsack;

/* With `loose` false the row is as exact as its numbers can be written, for export. */
void ps_knapsack_require(ps_milp *milp, const ps_knapsack *sack, bool loose, const char *name);
/* For `values` that are over the limit: requires that at least one choice become lighter. */
void ps_knapsack_refute(ps_milp *milp, const ps_knapsack *sack, const double *values);

#endif
