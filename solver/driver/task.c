#include "solver/driver/task.h"

#include <math.h>
#include <stdlib.h>

#include "heuristics/improve.h"
#include "heuristics/judge.h"
#include "model/check.h"

#define TICKS_PER_NAMED_ACTION 60

static ps_replay *run_named(ps_task *task) {
    const ps_chain *chain = task->chain;
    ps_budget *budget = &task->budget;
    ps_schedule *schedule;
    if (ps_named_build(task->named, chain->workload, &schedule, &budget->error) != PS_OK)
        return NULL;
    ps_budget_spend(budget, (int64_t)chain->actions * TICKS_PER_NAMED_ACTION);
    ps_replay *replay = ps_judge_offer(chain, schedule, budget);
    double published = ps_value(replay);
    replay = ps_quenched(chain, replay, 2, budget);
    if (ps_value(replay) < published * (1 - 1e-12))
        task->method = "anneal";
    return replay;
}

static ps_replay *run_improve(ps_task *task) {
    ps_budget *budget = &task->budget;
    ps_replay *replay = NULL;
    ps_schedule_check(task->chain->workload, task->parent->schedule, &replay, &budget->error);
    replay = ps_improve(task->chain, replay, task->from, task->to, task->ticks, budget);
    if (ps_value(replay) >= task->parent->value * (1 - 1e-12))
        task->method = task->parent->method;
    return replay;
}

static ps_replay *run_prover(ps_task *task) {
    ps_budget *budget = &task->budget;
    ps_challenge challenge = {.graph = task->chain->graph,
                              .incumbent = task->parent ? task->parent->schedule : NULL,
                              .upper = task->best->value,
                              .lower = task->lower,
                              .ticks = task->ticks,
                              .control = budget->control};
    if (task->prover(&challenge, &task->verdict, &budget->error) != PS_OK)
        return NULL;
    budget->spent += task->verdict.ticks;
    return ps_judge(task->chain, task->verdict.schedule, budget);
}

static ps_replay *run(ps_task *task) {
    switch (task->kind) {
    case PS_TASK_NAMED:
        return run_named(task);
    case PS_TASK_RECIPE:
        return ps_construct(task->chain, &task->recipe, task->ticks, &task->budget);
    case PS_TASK_CYCLE:
        return ps_construct_cycle(task->chain, task->ticks, &task->budget);
    case PS_TASK_IMPROVE:
        return run_improve(task);
    case PS_TASK_PROVE:
        return run_prover(task);
    }
    return NULL;
}

bool ps_task_run(ps_task *task, ps_control *control) {
    task->budget.control = control;
    ps_replay *replay = run(task);
    if (replay)
        task->found =
            ps_budget_need(&task->budget, ps_candidate_new(replay, task->layout, task->method));
    double value = ps_min(task->found ? task->found->value : INFINITY,
                          task->best ? task->best->value : INFINITY);
    double bound = ps_min(ps_max(task->lower, task->verdict.bound), task->others_lower);
    task->decisive = value <= task->budget.goal || ps_bound_proves(bound, value);
    return task->decisive;
}

void ps_task_free(ps_task *task) {
    ps_candidate_drop(task->best);
    ps_candidate_drop(task->parent);
    ps_candidate_drop(task->found);
    free(task);
}
