#include "model/replay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INVALID(err, ...) PS_FAIL(err, PS_ERR_SCHEDULE, __VA_ARGS__)

double ps_bubble_rate(ps_figures figures, ps_objective objective) {
    double overhead = ps_bubble_overhead(figures, objective);
    return overhead > 0 ? 1 - figures.work / ps_figures_value(figures, objective) : 0;
}

double ps_bubble_overhead(ps_figures figures, ps_objective objective) {
    double time = ps_figures_value(figures, objective);
    /* Rounding in a long sum is not idle time. */
    return time > figures.work * (1 + 1e-12) ? time / figures.work - 1 : 0;
}

bool ps_figures_better(ps_figures a, ps_figures b, ps_objective objective) {
    const double level = 1 - 1e-10;
    double first = ps_figures_value(a, objective), second = ps_figures_value(b, objective);
    if (first < second * level || second < first * level)
        return first < second;
    ps_objective other = objective == PS_SPAN ? PS_MAKESPAN : PS_SPAN;
    return ps_figures_value(a, other) < ps_figures_value(b, other) * level;
}

/* A B fills the slot of its stage's I, because it sends the same gradient. */
static int slot_of(const ps_graph *graph, ps_action action) {
    int pass = ps_pass_index(graph, action.kind == PS_B ? PS_I : action.kind, action.stage);
    return pass * graph->microbatches + action.microbatch;
}

static ps_status check_action(const ps_graph *graph, ps_action action, int rank, ps_error *err) {
    int stages = action.kind < PS_STAGE_KINDS ? graph->stages : 1;
    if ((unsigned)action.kind >= PS_KINDS || action.stage < 0 || action.stage >= stages ||
        action.microbatch < 0 || action.microbatch >= graph->microbatches)
        return INVALID(err, "rank %d: %s is out of range for %d stages and %d microbatches", rank,
                       ps_action_format(action).text, graph->stages, graph->microbatches);
    const ps_pass *pass = ps_graph_pass(graph, action.kind, action.stage);
    if (!pass->present)
        return INVALID(err, "rank %d: %s needs %s, which the workload lacks", rank,
                       ps_action_format(action).text,
                       action.kind < PS_GF ? "an encoder" : "a generator");
    int home = ps_pass_rank(graph, pass, action.microbatch);
    if (home != rank)
        return INVALID(err, "rank %d: %s belongs on rank %d", rank, ps_action_format(action).text,
                       home);
    return PS_OK;
}

/* Fills the steps and the memory peaks, and notes in step_at where each action is. */
static ps_status place_steps(ps_replay *replay, const ps_schedule *schedule, int *step_at,
                             ps_error *err) {
    const ps_graph *graph = replay->graph;
    int next = 0;
    for (int rank = 0; rank < graph->ranks; rank++) {
        replay->first[rank] = next;
        double held = 0;
        for (int i = 0; i < schedule->rows[rank].count; i++, next++) {
            ps_action action = schedule->rows[rank].actions[i];
            PS_TRY(check_action(graph, action, rank, err));
            int *slot = &step_at[slot_of(graph, action)];
            if (*slot >= 0)
                return INVALID(err, "rank %d: %s repeats %s", rank, ps_action_format(action).text,
                               ps_action_format(replay->steps[*slot].action).text);
            *slot = next;
            const ps_pass *pass = ps_graph_pass(graph, action.kind, action.stage);
            replay->steps[next] = (ps_step){action, rank, {-1, -1}, {0, 0}, pass->duration, 0, 0};
            held += pass->memory;
            replay->peak_memory[rank] = ps_max(replay->peak_memory[rank], held);
        }
    }
    replay->first[graph->ranks] = next;
    return PS_OK;
}

static ps_status check_complete(const ps_replay *replay, const int *step_at, ps_error *err) {
    const ps_graph *graph = replay->graph;
    for (const ps_pass *pass = graph->passes; pass < graph->passes + graph->pass_count; pass++) {
        if (!pass->present || pass->kind == PS_B)
            continue;
        for (int j = 0; j < graph->microbatches; j++) {
            ps_action action = {pass->kind, pass->stage, j}, gradient = {PS_I, pass->stage, j};
            bool found = step_at[slot_of(graph, action)] >= 0;
            bool fused = pass->kind == PS_W &&
                         replay->steps[step_at[slot_of(graph, gradient)]].action.kind == PS_B;
            if (fused && found)
                return INVALID(err, "%s repeats work that %dB%d does",
                               ps_action_format(action).text, pass->stage, j);
            if (!fused && !found)
                return INVALID(err, "%s%s is missing", ps_action_format(action).text,
                               pass->kind == PS_I ? " (or its B)" : "");
        }
    }
    return PS_OK;
}

static void link_steps(ps_replay *replay, const int *step_at) {
    const ps_graph *graph = replay->graph;
    for (ps_step *step = replay->steps; step < replay->steps + replay->count; step++) {
        const ps_pass *pass = ps_step_pass(replay, step);
        int microbatch = step->action.microbatch;
        for (int i = 0; i < pass->input_count; i++) {
            step->inputs[i] = step_at[pass->inputs[i].pass * graph->microbatches + microbatch];
            step->delays[i] = ps_input_delay(graph, pass, &pass->inputs[i], microbatch);
        }
    }
}

/* An input of `step` that has not run, given each rank's next step; else -1. */
static int awaited(const ps_replay *replay, const int *next, int step) {
    for (int i = 0; i < PS_MAX_INPUTS; i++) {
        int input = replay->steps[step].inputs[i];
        if (input >= 0 && input >= next[replay->steps[input].rank])
            return input;
    }
    return -1;
}

/* Runs the inputs that a rank waits for first, depth first. `chain` holds the waiting ranks, and
 * `goal` the step that each must get past; a rank met twice closes a cycle. */
static ps_status order_steps(ps_replay *replay, int *next, int *goal, int *chain, ps_error *err) {
    int ranks = replay->graph->ranks, done = 0;
    for (int rank = 0; rank < ranks; rank++) {
        next[rank] = replay->first[rank];
        goal[rank] = -1;
    }
    for (int root = 0; root < ranks; root++) {
        int depth = 0;
        chain[depth++] = root;
        goal[root] = replay->first[root + 1] - 1;
        while (depth > 0) {
            int rank = chain[depth - 1];
            if (next[rank] > goal[rank]) {
                goal[rank] = -1;
                depth--;
                continue;
            }
            int input = awaited(replay, next, next[rank]);
            if (input < 0) {
                replay->order[done++] = next[rank]++;
                continue;
            }
            int source = replay->steps[input].rank;
            if (goal[source] >= 0)
                return INVALID(err,
                               "deadlock: %s on rank %d waits for %s, but rank %d is stuck at %s",
                               ps_action_format(replay->steps[next[rank]].action).text, rank,
                               ps_action_format(replay->steps[input].action).text, source,
                               ps_action_format(replay->steps[next[source]].action).text);
            goal[source] = input;
            chain[depth++] = source;
        }
    }
    return PS_OK;
}

static ps_status build(ps_replay *replay, const ps_schedule *schedule, ps_arena *scratch,
                       ps_error *err) {
    const ps_graph *graph = replay->graph;
    int64_t slots = (int64_t)graph->pass_count * graph->microbatches;
    if (2 * (int64_t)graph->stages * graph->microbatches > PS_MAX_ACTIONS)
        return PS_FAIL_KEY(err, "microbatches", "the schedule is past the limit of %d actions",
                           PS_MAX_ACTIONS);
    replay->count = ps_schedule_size(schedule);
    replay->steps = PS_ARENA_NEW(&replay->arena, ps_step, replay->count);
    replay->order = PS_ARENA_NEW(&replay->arena, int, replay->count);
    replay->first = PS_ARENA_NEW(&replay->arena, int, graph->ranks + 1);
    replay->peak_memory = PS_ARENA_NEW(&replay->arena, double, graph->ranks);
    int *step_at = PS_ARENA_NEW(scratch, int, slots);
    int *next = PS_ARENA_NEW(scratch, int, graph->ranks);
    int *goal = PS_ARENA_NEW(scratch, int, graph->ranks);
    int *chain = PS_ARENA_NEW(scratch, int, graph->ranks);
    if (replay->arena.failed || scratch->failed || schedule->failed)
        return PS_FAIL_NOMEM(err);
    memset(step_at, -1, (size_t)slots * sizeof *step_at);

    PS_TRY(place_steps(replay, schedule, step_at, err));
    PS_TRY(check_complete(replay, step_at, err));
    link_steps(replay, step_at);
    PS_TRY(order_steps(replay, next, goal, chain, err));
    ps_replay_retime(replay);
    return PS_OK;
}

ps_status ps_replay_new(const ps_workload *workload, const ps_schedule *schedule, ps_replay **out,
                        ps_error *err) {
    *out = NULL;
    if (schedule->microbatches != workload->microbatches)
        return PS_FAIL_KEY(err, "microbatches",
                           "the schedule has %d microbatches, but the workload has %d",
                           schedule->microbatches, workload->microbatches);
    ps_replay *replay = PS_NEW(ps_replay, 1);
    if (!replay)
        return PS_FAIL_NOMEM(err);
    ps_arena scratch = {0};
    ps_status status = ps_graph_build(workload, &schedule->layout, &replay->graph, err);
    if (status == PS_OK)
        status = build(replay, schedule, &scratch, err);
    ps_arena_free(&scratch);
    if (status == PS_OK)
        *out = replay;
    else
        ps_replay_free(replay);
    return status;
}

void ps_replay_free(ps_replay *replay) {
    if (!replay)
        return;
    ps_graph_free(replay->graph);
    ps_arena_free(&replay->arena);
    free(replay);
}

ps_schedule *ps_replay_schedule(const ps_replay *replay) {
    ps_schedule *schedule = ps_schedule_new(&replay->graph->layout, replay->graph->microbatches);
    for (int at = 0; schedule && at < replay->count; at++)
        ps_schedule_append(schedule, replay->steps[at].rank, replay->steps[at].action);
    if (!schedule || !schedule->failed)
        return schedule;
    ps_schedule_free(schedule);
    return NULL;
}

/* When the last of a rank's steps ends; -INFINITY for a rank with none. */
static double rank_end(const ps_replay *replay, int rank) {
    int last = replay->first[rank + 1] - 1;
    return last < replay->first[rank] ? -INFINITY : replay->steps[last].end;
}

void ps_replay_retime(ps_replay *replay) {
    ps_step *steps = replay->steps;
    for (int i = 0; i < replay->count; i++) {
        int at = replay->order[i];
        ps_step *step = &steps[at];
        double start = at > replay->first[step->rank] ? steps[at - 1].end : 0;
        for (int k = 0; k < PS_MAX_INPUTS; k++)
            if (step->inputs[k] >= 0)
                start = ps_max(start, steps[step->inputs[k]].end + step->delays[k]);
        step->start = start;
        step->end = start + step->duration;
    }
    ps_figures figures = {0, 0, 0};
    for (int rank = 0; rank < replay->graph->ranks; rank++) {
        double work = 0, end = rank_end(replay, rank);
        for (int at = replay->first[rank]; at < replay->first[rank + 1]; at++)
            work += steps[at].duration;
        figures.work = ps_max(figures.work, work);
        figures.makespan = ps_max(figures.makespan, end);
        figures.span = ps_max(figures.span, end - replay->graph->release[rank]);
    }
    replay->figures = figures;
}

bool ps_replay_fits(const ps_replay *replay) {
    for (int rank = 0; rank < replay->graph->ranks; rank++)
        if (!ps_memory_fits(replay->peak_memory[rank], replay->graph->cap[rank]))
            return false;
    return true;
}

/* The step whose end let this one start, preferring its own rank; -1 at the beginning. */
static int deciding_step(const ps_replay *replay, int at) {
    const ps_step *step = &replay->steps[at];
    if (at > replay->first[step->rank] && replay->steps[at - 1].end >= step->start)
        return at - 1;
    for (int k = 0; k < PS_MAX_INPUTS; k++)
        if (step->inputs[k] >= 0 &&
            replay->steps[step->inputs[k]].end + step->delays[k] >= step->start)
            return step->inputs[k];
    return -1;
}

void ps_replay_critical_path(const ps_replay *replay, bool *on_path) {
    int at = -1;
    double latest = -INFINITY;
    for (int rank = 0; rank < replay->graph->ranks; rank++) {
        double end = rank_end(replay, rank) - ps_graph_origin(replay->graph, rank);
        if (end > latest) {
            latest = end;
            at = replay->first[rank + 1] - 1;
        }
    }
    for (; at >= 0; at = deciding_step(replay, at))
        on_path[at] = true;
}
