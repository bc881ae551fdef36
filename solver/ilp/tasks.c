#include "solver/ilp/tasks.h"

#include <math.h>

/* A W that takes no time may as well follow its I at once. */
static bool is_split(const ps_graph *graph, int stage) {
    return graph->split_backward && ps_graph_pass(graph, PS_W, stage)->duration > 0;
}

static int stage_phases(const ps_graph *graph, int stage) {
    return is_split(graph, stage) ? 3 : 2;
}

ps_tasks_size ps_tasks_measure(const ps_graph *graph) {
    double m = graph->microbatches;
    ps_tasks_size size = {0};
    for (int stage = 0; stage < graph->stages; stage++) {
        double phases = stage_phases(graph, stage);
        double kinds_met = phases * (phases - 1) / 2 + phases * phases * graph->chunk[stage];
        size.tasks += phases * m;
        size.pairs += kinds_met * m * (m - 1) / 2;
    }
    return size;
}

/* The cap, lowered to the most that the rank could really hold under it. */
static double effective_cap(const ps_tasks *tasks, int rank) {
    double most = 0, cap = tasks->graph->cap[rank];
    ps_lattice sizes = {0};
    for (int at = tasks->first[rank]; at < tasks->first[rank + 1]; at++) {
        most += ps_max(tasks->items[at].memory, 0);
        ps_lattice_add(&sizes, tasks->items[at].held);
    }
    if (ps_memory_fits(most, cap))
        return INFINITY;
    return ps_min(cap, ps_lattice_floor(sizes, cap * (1 + 2 * PS_MEMORY_TOLERANCE)));
}

static void add_stage(ps_tasks *tasks, int stage) {
    const ps_graph *graph = tasks->graph;
    int phases = stage_phases(graph, stage);
    const ps_kind kinds[] = {PS_F, phases == 3 ? PS_I : PS_B, PS_W};
    tasks->stage_first[stage] = tasks->count;
    for (int microbatch = 0; microbatch < graph->microbatches; microbatch++) {
        double held = 0;
        for (int phase = 0; phase < phases; phase++) {
            const ps_pass *pass = ps_graph_pass(graph, kinds[phase], stage);
            held = phase + 1 < phases ? held + pass->memory : 0;
            tasks->items[tasks->count++] = (ps_task){.action = {kinds[phase], stage, microbatch},
                                                     .rank = pass->rank,
                                                     .duration = pass->duration,
                                                     .memory = pass->memory,
                                                     .partner = PS_NO_TASK,
                                                     .phases = phases,
                                                     .held = held};
        }
    }
}

/* I then W does all that B does and sends the gradient sooner, unless I takes memory. */
static void offer_fusion(ps_tasks *tasks) {
    for (int at = 0; at < tasks->count; at++) {
        ps_task *task = &tasks->items[at];
        if (task->action.kind == PS_I && task->memory > 0 && isfinite(tasks->cap[task->rank]))
            task->partner = at + 1;
    }
}

static void add_arc(ps_tasks *tasks, ps_arc arc) {
    ps_arcs *in = &tasks->arcs[PS_EARLIER][arc.to], *out = &tasks->arcs[PS_LATER][arc.from];
    in->items[in->count++] = arc;
    out->items[out->count++] = arc;
}

static void add_inputs(ps_tasks *tasks, int to) {
    const ps_graph *graph = tasks->graph;
    ps_action action = tasks->items[to].action;
    const ps_pass *pass = ps_graph_pass(graph, action.kind, action.stage);
    for (int at = 0; at < pass->input_count; at++) {
        const ps_pass *source = &graph->passes[pass->inputs[at].pass];
        int from =
            ps_tasks_find(tasks, (ps_action){source->kind, source->stage, action.microbatch});
        double delay = ps_input_delay(graph, pass, &pass->inputs[at], action.microbatch);
        bool gradient = tasks->items[from].partner != PS_NO_TASK && action.kind != PS_W;
        add_arc(tasks, (ps_arc){from, to, delay, gradient});
    }
    /* A fused W overtakes the W of earlier microbatches, so those have no fixed order. */
    bool may_overtake = action.kind == PS_W && tasks->items[to - 1].partner == to;
    if (action.microbatch > 0 && !may_overtake)
        add_arc(tasks, (ps_arc){.from = to - stage_phases(graph, action.stage), .to = to});
}

ps_status ps_tasks_build(ps_tasks *tasks, const ps_graph *graph, ps_error *err) {
    int count = (int)ps_tasks_measure(graph).tasks;
    *tasks = (ps_tasks){.graph = graph};
    ps_arena *arena = &tasks->arena;
    tasks->items = PS_ARENA_NEW(arena, ps_task, count);
    tasks->first = PS_ARENA_NEW(arena, int, graph->ranks + 1);
    tasks->stage_first = PS_ARENA_NEW(arena, int, graph->stages);
    tasks->arcs[PS_EARLIER] = PS_ARENA_NEW(arena, ps_arcs, count);
    tasks->arcs[PS_LATER] = PS_ARENA_NEW(arena, ps_arcs, count);
    tasks->cap = PS_ARENA_NEW(arena, double, graph->ranks);
    if (arena->failed)
        return PS_FAIL_NOMEM(err);

    for (int rank = 0; rank < graph->ranks; rank++) {
        for (int stage = 0; stage < graph->stages; stage++)
            if (graph->layout.stage_rank[stage] == rank)
                add_stage(tasks, stage);
        tasks->first[rank + 1] = tasks->count;
        tasks->cap[rank] = effective_cap(tasks, rank);
    }
    offer_fusion(tasks);
    for (int at = 0; at < count; at++) {
        add_inputs(tasks, at);
        ps_lattice_add(&tasks->times, tasks->items[at].duration);
    }
    for (int stage = 0; stage < graph->stages; stage++)
        ps_lattice_add(&tasks->times, graph->hop[stage]);
    return PS_OK;
}

void ps_tasks_release(ps_tasks *tasks) {
    ps_arena_free(&tasks->arena);
}

int ps_tasks_find(const ps_tasks *tasks, ps_action action) {
    int phases = stage_phases(tasks->graph, action.stage);
    int phase = action.kind == PS_F ? 0 : action.kind == PS_W ? 2 : 1;
    if (phase >= phases)
        return PS_NO_TASK;
    return tasks->stage_first[action.stage] + action.microbatch * phases + phase;
}
