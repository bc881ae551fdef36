/* The optimum of a tiny workload, by trying every schedule. It shares nothing with the solver.
 * Each function returns INFINITY when no schedule fits. */
#ifndef PS_TESTS_SUPPORT_EXHAUSTIVE_H
#define PS_TESTS_SUPPORT_EXHAUSTIVE_H

#include "model/graph.h"

/* Each backward runs as B or, where allowed, as I and W. Stages take their microbatches in order,
 * unless the graph is multimodal. Quick up to about 24 actions; 14 when multimodal. */
double test_exhaustive(const ps_graph *graph);
/* The same with the microbatches in any order. Quick up to about 14 actions. */
double test_exhaustive_any_order(const ps_graph *graph);
/* The best test_exhaustive over the layouts that the workload allows. */
double test_exhaustive_workload(const ps_workload *workload);

#endif
