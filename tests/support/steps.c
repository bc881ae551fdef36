#include "tests/support/steps.h"

#include "tests/support/testing.h"

int test_find_step(const ps_replay *replay, ps_action action) {
    int found = -1;
    for (int step = 0; step < replay->count; step++) {
        ps_action at = replay->steps[step].action;
        if (at.kind == action.kind && at.stage == action.stage &&
            at.microbatch == action.microbatch)
            found = step;
    }
    test_require(found >= 0, "%s is not in the schedule", ps_action_format(action).text);
    return found;
}
