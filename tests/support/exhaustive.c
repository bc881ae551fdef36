#include "tests/support/exhaustive.h"

#include <math.h>

#include "tests/support/testing.h"

#define MAX_RANKS 16
#define MAX_PASSES 72
#define MAX_MICROBATCHES 16
#define NOT_RUN (-1.0)

typedef struct {
    double clock, memory, work_left;
} rank_state;

/* Schedules are built action by action in the order of their start times. */
typedef struct {
    const ps_graph *graph;
    bool in_order;
    double end[MAX_PASSES][MAX_MICROBATCHES]; /* a B is entered as both its I and its W */
    rank_state ranks[MAX_RANKS];
    double best;
} search;

typedef struct {
    double start, end;
    int rank;
} placed;

static double *end_of(search *s, ps_kind kind, int stage, int microbatch) {
    return &s->end[ps_pass_index(s->graph, kind == PS_B ? PS_I : kind, stage)][microbatch];
}

static bool is_allowed(const ps_graph *graph, const ps_pass *pass) {
    bool split = pass->kind == PS_I || pass->kind == PS_W;
    return pass->present && (graph->split_backward || !split);
}

static bool is_next(search *s, const ps_pass *pass, int microbatch) {
    if (*end_of(s, pass->kind, pass->stage, microbatch) != NOT_RUN)
        return false;
    /* A W may not pass an older I's W; any other action waits for the microbatch before. */
    for (int older = 0; s->in_order && older < microbatch; older++)
        if (*end_of(s, pass->kind, pass->stage, older) == NOT_RUN)
            return false;
    return true;
}

/* INFINITY while an input has not run. */
static double earliest_start(const search *s, const ps_pass *pass, int microbatch, int rank) {
    double start = s->ranks[rank].clock;
    for (int i = 0; i < pass->input_count; i++) {
        double end = s->end[pass->inputs[i].pass][microbatch];
        if (end == NOT_RUN)
            return INFINITY;
        start = fmax(start, end + ps_input_delay(s->graph, pass, &pass->inputs[i], microbatch));
    }
    return start;
}

/* Actions that start together are taken by ascending rank, unless one may wait for the other. */
static bool may_follow(placed last, placed next) {
    if (next.start != last.start)
        return next.start > last.start;
    return next.rank >= last.rank || last.end == last.start;
}

/* The objective if no rank idled again; for a complete schedule, the objective. */
static double least_objective(const search *s, double now) {
    double least = 0;
    for (int r = 0; r < s->graph->ranks; r++) {
        const rank_state *rank = &s->ranks[r];
        bool busy = rank->work_left > 1e-9 * s->graph->work[r];
        double end = busy ? fmax(rank->clock, now) + rank->work_left : rank->clock;
        least = fmax(least, end - ps_graph_origin(s->graph, r));
    }
    return least;
}

static void set_end(search *s, const ps_pass *pass, int microbatch, double end) {
    *end_of(s, pass->kind, pass->stage, microbatch) = end;
    if (pass->kind == PS_B)
        *end_of(s, PS_W, pass->stage, microbatch) = end;
}

static void extend(search *s, placed last) {
    const ps_graph *graph = s->graph;
    double least = least_objective(s, last.start);
    if (least >= s->best * (1 - 1e-12))
        return;
    bool complete = true;
    for (int microbatch = 0; microbatch < graph->microbatches; microbatch++) {
        for (int p = 0; p < graph->pass_count; p++) {
            const ps_pass *pass = &graph->passes[p];
            if (!is_allowed(graph, pass) || !is_next(s, pass, microbatch))
                continue;
            complete = false;
            int rank = ps_pass_rank(graph, pass, microbatch);
            double start = earliest_start(s, pass, microbatch, rank);
            placed next = {start, start + pass->duration, rank};
            rank_state before = s->ranks[rank];
            rank_state after = {next.end, before.memory + pass->memory,
                                before.work_left - pass->duration};
            bool fits = pass->memory <= 0 || ps_memory_fits(after.memory, graph->cap[rank]);
            if (isinf(start) || !fits || !may_follow(last, next))
                continue;
            s->ranks[rank] = after;
            set_end(s, pass, microbatch, next.end);
            extend(s, next);
            set_end(s, pass, microbatch, NOT_RUN);
            s->ranks[rank] = before;
        }
    }
    if (complete)
        s->best = least;
}

static double optimum(const ps_graph *graph, bool in_order) {
    test_require(graph->ranks <= MAX_RANKS && graph->pass_count <= MAX_PASSES &&
                     graph->microbatches <= MAX_MICROBATCHES,
                 "too large for exhaustive search");
    search s = {.graph = graph, .in_order = in_order, .best = INFINITY};
    for (int p = 0; p < graph->pass_count; p++)
        for (int microbatch = 0; microbatch < graph->microbatches; microbatch++)
            s.end[p][microbatch] = NOT_RUN;
    for (int r = 0; r < graph->ranks; r++)
        s.ranks[r].work_left = graph->work[r];
    extend(&s, (placed){0});
    return s.best;
}

double test_exhaustive(const ps_graph *graph) {
    return optimum(graph, !graph->multimodal);
}

double test_exhaustive_any_order(const ps_graph *graph) {
    return optimum(graph, false);
}

double test_exhaustive_workload(const ps_workload *workload) {
    ps_error err;
    ps_layouts layouts;
    assert_ok(ps_workload_layouts(workload, &layouts, &err), &err);
    double best = INFINITY;
    for (int i = 0; i < layouts.count; i++) {
        ps_graph *graph = NULL;
        assert_ok(ps_graph_build(workload, &layouts.items[i], &graph, &err), &err);
        best = fmin(best, test_exhaustive(graph));
        ps_graph_free(graph);
    }
    ps_layouts_release(&layouts);
    return best;
}
