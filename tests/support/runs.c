#include "tests/support/runs.h"

#include "heuristics/named.h"
#include "tests/support/testing.h"

ps_replay *test_named_replay(const ps_workload *workload, const char *name) {
    ps_error err;
    const ps_named *named = NULL;
    ps_schedule *schedule = NULL;
    ps_replay *replay = NULL;
    assert_ok(ps_named_lookup(name, &named, &err), &err);
    assert_ok(ps_named_build(named, workload, &schedule, &err), &err);
    assert_ok(ps_replay_new(workload, schedule, &replay, &err), &err);
    ps_schedule_free(schedule);
    return replay;
}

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
