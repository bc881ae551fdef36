/* Seeded graphs for holding the provers against the truth. */
#ifndef PS_TESTS_SUPPORT_PROOFS_H
#define PS_TESTS_SUPPORT_PROOFS_H

#include "model/graph.h"
#include "model/random.h"
#include "model/schedule.h"

typedef struct test_case {
    ps_workload *workload;
    ps_graph *graph; /* under the workload's first layout */
} test_case;

/* Takes ownership of the workload. */
test_case test_case_of(ps_workload *workload);
/* As test_random_workload; `modules` adds an encoder, a generator or both, beyond `max_actions`. */
test_case test_case_random(uint64_t seed, int max_actions, bool modules);
void test_case_free(test_case *c);
/* The schedule's objective. Fails the test if the checker rejects it. */
double test_case_time(const test_case *c, const ps_schedule *schedule);

/* `usual`, times the environment's PIPESOLVE_TEST_ROUNDS for a long run. */
int test_rounds(int usual);

#endif
