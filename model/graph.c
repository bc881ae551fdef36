#include "model/graph.h"

#include <math.h>
#include <stdlib.h>

const char *ps_reason_name(ps_reason reason) {
    static const char *const names[PS_REASONS] = {
        [PS_REASON_RANK_ORDER] = "rank_order",
        [PS_REASON_FORWARD_PREVIOUS_RANK] = "llm_forward_from_previous_rank",
        [PS_REASON_FORWARD_PREVIOUS_CHUNK] = "vpp_forward_from_previous_chunk",
        [PS_REASON_SPREAD_ENCODER_READY] = "ve_forward_ready",
        [PS_REASON_ENCODER_READY] = "encoder_forward_ready",
        [PS_REASON_OWN_FORWARD] = "backward_consumes_forward_activation",
        [PS_REASON_BACKWARD_NEXT_RANK] = "llm_backward_from_next_rank",
        [PS_REASON_BACKWARD_NEXT_CHUNK] = "vpp_backward_from_next_chunk",
        [PS_REASON_GENERATOR_BACKWARD_READY] = "generator_backward_ready",
        [PS_REASON_OUTPUT_READY] = "llm_output_ready",
        [PS_REASON_OWN_GENERATOR_FORWARD] = "generator_backward_consumes_forward",
        [PS_REASON_INPUT_GRADIENT_READY] = "llm_input_gradient_ready",
        [PS_REASON_OWN_INPUT_GRADIENT] = "weight_gradient_follows_input_gradient"};
    return names[reason];
}

static ps_status check_layout(const ps_workload *workload, const ps_layout *layout, ps_error *err) {
    if (layout->ranks != workload->ranks)
        return PS_FAIL_KEY(err, "ranks", "the schedule is for %d ranks, but the workload has %d",
                           layout->ranks, workload->ranks);
    if (layout->stages < 1 || layout->stages > PS_MAX_STAGES)
        return PS_FAIL_KEY(err, "placement", "the schedule has %d stages; the range is 1 to %d",
                           layout->stages, PS_MAX_STAGES);
    int listed = ps_workload_listed_stages(workload);
    if (listed && listed != layout->stages)
        return PS_FAIL_KEY(err, "placement",
                           "the schedule has %d stages, but the per-stage costs are for %d",
                           layout->stages, listed);
    for (int stage = 0; stage < layout->stages; stage++)
        if (layout->stage_rank[stage] < 0 || layout->stage_rank[stage] >= layout->ranks)
            return PS_FAIL_KEY(err, "placement", "stage %d is on rank %d, which does not exist",
                               stage, layout->stage_rank[stage]);
    if (ps_imin(layout->encoder_rank, layout->generator_rank) < PS_SPREAD ||
        ps_imax(layout->encoder_rank, layout->generator_rank) >= layout->ranks)
        return PS_FAIL_KEY(err, "placement", "the encoder's or generator's rank does not exist");
    return PS_OK;
}

static ps_pass *add_pass(ps_graph *graph, ps_kind kind, int stage, int rank, double duration,
                         double memory) {
    ps_pass *pass = &graph->passes[ps_pass_index(graph, kind, stage)];
    *pass = (ps_pass){kind, stage, rank, true, duration, memory, 0, {{0}}};
    return pass;
}

static void add_input(ps_graph *graph, ps_pass *pass, ps_kind kind, int stage, double comm,
                      ps_reason reason) {
    pass->inputs[pass->input_count++] = (ps_input){ps_pass_index(graph, kind, stage), comm, reason};
}

/* An encoder or generator has no boundary in a comm list, so it takes the nearest one's. */
static double boundary_comm(const ps_workload *workload, int boundary) {
    return ps_values_at(&workload->comm, ps_imax(0, ps_imin(boundary, workload->comm.count - 1)));
}

static void link_forward(ps_graph *graph, const ps_workload *workload, ps_pass *pass) {
    int stage = pass->stage;
    double comm = boundary_comm(workload, stage - 1);
    if (stage > 0)
        add_input(graph, pass, PS_F, stage - 1, comm,
                  graph->chunk[stage] == graph->chunk[stage - 1]
                      ? PS_REASON_FORWARD_PREVIOUS_RANK
                      : PS_REASON_FORWARD_PREVIOUS_CHUNK);
    else if (workload->encoder.present)
        add_input(graph, pass, PS_VF, 0, comm,
                  graph->layout.encoder_rank == PS_SPREAD ? PS_REASON_SPREAD_ENCODER_READY
                                                          : PS_REASON_ENCODER_READY);
}

static void link_backward(ps_graph *graph, const ps_workload *workload, ps_pass *pass) {
    int stage = pass->stage;
    double comm = boundary_comm(workload, stage);
    add_input(graph, pass, PS_F, stage, 0, PS_REASON_OWN_FORWARD);
    if (stage + 1 < graph->stages)
        add_input(graph, pass, PS_I, stage + 1, comm,
                  graph->chunk[stage] == graph->chunk[stage + 1] ? PS_REASON_BACKWARD_NEXT_RANK
                                                                 : PS_REASON_BACKWARD_NEXT_CHUNK);
    else if (workload->generator.present)
        add_input(graph, pass, PS_GB, 0, comm, PS_REASON_GENERATOR_BACKWARD_READY);
}

static double stage_value(const ps_values *values, int stage, double shares) {
    return values->count ? values->list[stage] : values->single / shares;
}

/* A single cost is divided into `shares`. */
static void add_stage(ps_graph *graph, const ps_workload *workload, int stage, double shares) {
    int rank = graph->layout.stage_rank[stage];
    double forward = stage_value(&workload->forward, stage, shares);
    double input = stage_value(&workload->backward_input, stage, shares);
    double weight = stage_value(&workload->backward_weight, stage, shares);
    double activation = stage_value(&workload->activation, stage, shares);
    double retained = stage_value(&workload->retained, stage, shares);

    link_forward(graph, workload, add_pass(graph, PS_F, stage, rank, forward, activation));
    link_backward(graph, workload,
                  add_pass(graph, PS_I, stage, rank, input, retained - activation));
    link_backward(graph, workload, add_pass(graph, PS_B, stage, rank, input + weight, -activation));
    add_input(graph, add_pass(graph, PS_W, stage, rank, weight, -retained), PS_I, stage, 0,
              PS_REASON_OWN_INPUT_GRADIENT);
    if (stage + 1 < graph->stages && graph->layout.stage_rank[stage + 1] != rank)
        graph->hop[stage] = boundary_comm(workload, stage);
}

static void add_stages(ps_graph *graph, const ps_workload *workload, int *stages_on) {
    int staged_ranks = 0;
    for (int stage = 0; stage < graph->stages; stage++) {
        graph->chunk[stage] = stages_on[graph->layout.stage_rank[stage]]++;
        staged_ranks += graph->chunk[stage] == 0;
    }
    double staged_share = (double)staged_ranks / graph->ranks;
    for (int stage = 0; stage < graph->stages; stage++)
        add_stage(graph, workload, stage,
                  stages_on[graph->layout.stage_rank[stage]] * staged_share);
}

static void add_modules(ps_graph *graph, const ps_workload *workload) {
    for (int kind = PS_STAGE_KINDS; kind < PS_KINDS; kind++)
        add_pass(graph, (ps_kind)kind, 0, PS_SPREAD, 0, 0)->present = false;
    const ps_module *module = &workload->encoder;
    if (module->present) {
        int rank = graph->layout.encoder_rank;
        add_pass(graph, PS_VF, 0, rank, module->forward, module->activation);
        add_input(graph, add_pass(graph, PS_VB, 0, rank, module->backward, -module->activation),
                  PS_I, 0, boundary_comm(workload, 0), PS_REASON_INPUT_GRADIENT_READY);
    }
    module = &workload->generator;
    if (module->present) {
        int rank = graph->layout.generator_rank, last = graph->stages - 1;
        add_input(graph, add_pass(graph, PS_GF, 0, rank, module->forward, module->activation), PS_F,
                  last, boundary_comm(workload, last), PS_REASON_OUTPUT_READY);
        add_input(graph, add_pass(graph, PS_GB, 0, rank, module->backward, -module->activation),
                  PS_GF, 0, 0, PS_REASON_OWN_GENERATOR_FORWARD);
    }
}

/* How many of a pass's microbatches run on a rank. */
static int actions_on_rank(const ps_graph *graph, const ps_pass *pass, int rank) {
    if (pass->rank != PS_SPREAD)
        return pass->rank == rank ? graph->microbatches : 0;
    return graph->microbatches / graph->ranks + (rank < graph->microbatches % graph->ranks);
}

/* One microbatch at a time, with fused backwards, holds each forward's memory once. */
static void add_load(ps_graph *graph, const ps_pass *pass, int rank) {
    int count = pass->present ? actions_on_rank(graph, pass, rank) : 0;
    graph->work[rank] += count * pass->duration;
    if (count > 0 && pass->memory > 0)
        graph->minimum_memory[rank] += pass->memory;
}

static void sum_loads(ps_graph *graph) {
    for (int stage = 0; stage < graph->stages; stage++) {
        add_load(graph, ps_graph_pass(graph, PS_F, stage), graph->layout.stage_rank[stage]);
        add_load(graph, ps_graph_pass(graph, PS_B, stage), graph->layout.stage_rank[stage]);
    }
    for (int kind = PS_STAGE_KINDS; kind < PS_KINDS; kind++)
        for (int rank = 0; rank < graph->ranks; rank++)
            add_load(graph, ps_graph_pass(graph, (ps_kind)kind, 0), rank);
}

static void find_releases(ps_graph *graph) {
    const ps_pass *encoder = ps_graph_pass(graph, PS_VF, 0), *first = ps_graph_pass(graph, PS_F, 0);
    const ps_pass *generator = ps_graph_pass(graph, PS_GF, 0);
    for (int rank = 0; rank < graph->ranks; rank++)
        graph->release[rank] = encoder->present && actions_on_rank(graph, encoder, rank) ? 0 : -1;
    double clock = encoder->duration;
    if (encoder->present && !actions_on_rank(graph, encoder, first->rank))
        clock += first->inputs[0].comm;
    for (int stage = 0; stage < graph->stages; stage++) {
        const ps_pass *forward = ps_graph_pass(graph, PS_F, stage);
        if (graph->release[forward->rank] < 0)
            graph->release[forward->rank] = clock;
        clock += forward->duration + graph->hop[stage];
    }
    for (int rank = 0; rank < graph->ranks; rank++)
        if (graph->release[rank] < 0)
            graph->release[rank] = clock + generator->inputs[0].comm;
}

ps_status ps_graph_build(const ps_workload *workload, const ps_layout *layout, ps_graph **out,
                         ps_error *err) {
    *out = NULL;
    PS_TRY(check_layout(workload, layout, err));
    ps_graph *graph = PS_NEW(ps_graph, 1);
    if (!graph)
        return PS_FAIL_NOMEM(err);
    graph->ranks = layout->ranks;
    graph->stages = layout->stages;
    graph->microbatches = workload->microbatches;
    graph->split_backward = workload->split_backward;
    graph->multimodal = workload->encoder.present || workload->generator.present;
    graph->objective = workload->objective;
    graph->pass_count = (layout->stages - 1) * PS_STAGE_KINDS + PS_KINDS;

    ps_arena *arena = &graph->arena;
    graph->passes = PS_ARENA_NEW(arena, ps_pass, graph->pass_count);
    graph->chunk = PS_ARENA_NEW(arena, int, graph->stages);
    graph->hop = PS_ARENA_NEW(arena, double, graph->stages);
    graph->cap = PS_ARENA_NEW(arena, double, graph->ranks);
    graph->release = PS_ARENA_NEW(arena, double, graph->ranks);
    graph->work = PS_ARENA_NEW(arena, double, graph->ranks);
    graph->minimum_memory = PS_ARENA_NEW(arena, double, graph->ranks);
    int *stages_on = PS_ARENA_NEW(arena, int, graph->ranks);
    if (arena->failed || ps_layout_copy(&graph->layout, layout, err) != PS_OK) {
        ps_graph_free(graph);
        return PS_FAIL_NOMEM(err);
    }
    for (int rank = 0; rank < graph->ranks; rank++)
        graph->cap[rank] = ps_values_at(&workload->memory_limit, rank);
    add_stages(graph, workload, stages_on);
    add_modules(graph, workload);
    sum_loads(graph);
    find_releases(graph);
    *out = graph;
    return PS_OK;
}

void ps_graph_free(ps_graph *graph) {
    if (!graph)
        return;
    ps_layout_release(&graph->layout);
    ps_arena_free(&graph->arena);
    free(graph);
}

bool ps_graph_feasible(const ps_graph *graph) {
    for (int rank = 0; rank < graph->ranks; rank++)
        if (!ps_memory_fits(graph->minimum_memory[rank], graph->cap[rank]))
            return false;
    return true;
}
