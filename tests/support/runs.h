/* Timed schedules for tests. Each function fails the test on an error. */
#ifndef PS_TESTS_SUPPORT_RUNS_H
#define PS_TESTS_SUPPORT_RUNS_H

#include "model/replay.h"

/* The caller frees it. */
ps_replay *test_named_replay(const ps_workload *workload, const char *name);
int test_find_step(const ps_replay *replay, ps_action action);

#endif
