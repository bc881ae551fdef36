#ifndef PS_TESTS_SUPPORT_STEPS_H
#define PS_TESTS_SUPPORT_STEPS_H

#include "model/replay.h"

/* The step that runs an action. Fails the test if there is none. */
int test_find_step(const ps_replay *replay, ps_action action);

#endif
