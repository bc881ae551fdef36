/* Named schedules for tests. */
#ifndef PS_TESTS_SUPPORT_NAMED_H
#define PS_TESTS_SUPPORT_NAMED_H

#include "heuristics/named.h"
#include "model/replay.h"

/* Builds and replays a schedule, and fails the test unless it is complete, cannot deadlock, has
 * its announced layout, and takes its microbatches in order. The caller frees the replay. */
ps_replay *test_named_replay(const char *name, const ps_workload *workload);
/* The largest peak of any rank. */
double test_peak_memory(const ps_replay *replay);

#endif
