#include "solver/bounds/chain.h"

#include <math.h>

static void group_stages(ps_chain *chain) {
    const ps_graph *graph = chain->graph;
    for (int stage = 0; stage < graph->stages; stage++)
        chain->first[graph->layout.stage_rank[stage] + 1]++;
    for (int rank = 0; rank < graph->ranks; rank++)
        chain->first[rank + 1] += chain->first[rank];
    for (int stage = 0; stage < graph->stages; stage++)
        chain->stages[chain->first[graph->layout.stage_rank[stage]] + graph->chunk[stage]] = stage;
}

/* The cap, lowered to what the rank's stages can add up to, and then padded against rounding. */
static double rank_room(const ps_chain *chain, int rank) {
    const ps_graph *graph = chain->graph;
    double cap = graph->cap[rank] * (1 + PS_MEMORY_TOLERANCE);
    if (isinf(cap))
        return cap;
    ps_lattice sizes = {0};
    for (int at = chain->first[rank]; at < chain->first[rank + 1]; at++) {
        ps_lattice_add(&sizes, ps_graph_pass(graph, PS_F, chain->stages[at])->memory);
        if (graph->split_backward)
            ps_lattice_add(&sizes, -ps_graph_pass(graph, PS_W, chain->stages[at])->memory);
    }
    for (int kind = PS_STAGE_KINDS; kind < PS_KINDS; kind++)
        ps_lattice_add(&sizes, ps_graph_pass(graph, (ps_kind)kind, 0)->memory);
    return ps_lattice_floor(sizes, cap) * (1 + 1e-12);
}

static void link_rank(ps_chain *chain, int rank) {
    const ps_graph *graph = chain->graph;
    chain->room[rank] = rank_room(chain, rank);
    double held = 0;
    for (int at = chain->first[rank]; at < chain->first[rank + 1]; at++) {
        int stage = chain->stages[at];
        const ps_pass *forward = ps_graph_pass(graph, PS_F, stage);
        const ps_pass *weight = ps_graph_pass(graph, PS_W, stage);
        bool splits = graph->split_backward && held - weight->memory <= chain->room[rank];
        held += forward->memory;
        ps_link link = {.rank = rank,
                        .stage = stage,
                        .forward = true,
                        .delay = stage ? graph->hop[stage - 1] : 0,
                        .duration = forward->duration,
                        .activation = forward->memory,
                        .retained = -weight->memory,
                        .held = held};
        chain->links[stage] = link;
        link.forward = false;
        link.splits = splits;
        link.delay = graph->hop[stage];
        link.duration = ps_graph_pass(graph, splits ? PS_I : PS_B, stage)->duration;
        link.weight = splits ? weight->duration : 0;
        chain->links[chain->count - 1 - stage] = link;
    }
}

/* The wait for a pass's last input, which is the one from a module where there is one. */
static double last_input_delay(const ps_graph *graph, ps_kind kind, int stage, int microbatch) {
    const ps_pass *pass = ps_graph_pass(graph, kind, stage);
    return ps_input_delay(graph, pass, &pass->inputs[pass->input_count - 1], microbatch);
}

/* A spread module costs each microbatch a different delay; the chain takes the least. */
static void link_modules(ps_chain *chain) {
    const ps_graph *graph = chain->graph;
    const ps_pass *vf = ps_graph_pass(graph, PS_VF, 0), *vb = ps_graph_pass(graph, PS_VB, 0);
    const ps_pass *gf = ps_graph_pass(graph, PS_GF, 0), *gb = ps_graph_pass(graph, PS_GB, 0);
    double entry = INFINITY, turn = INFINITY, exit = INFINITY;
    for (int j = 0; j < ps_imin(graph->microbatches, graph->ranks); j++) {
        if (vf->present) {
            entry = ps_min(entry, last_input_delay(graph, PS_F, 0, j));
            exit = ps_min(exit, last_input_delay(graph, PS_VB, 0, j) -
                                    ps_graph_origin(graph, ps_pass_rank(graph, vb, j)));
        }
        if (gf->present)
            turn = ps_min(turn, last_input_delay(graph, PS_GF, 0, j) +
                                    last_input_delay(graph, PS_B, graph->stages - 1, j));
    }
    chain->exit = -ps_graph_origin(graph, chain->links[0].rank);
    if (vf->present) {
        chain->links[0].delay = vf->duration + entry;
        chain->exit = ps_max(chain->exit, vb->duration + exit);
    }
    if (gf->present)
        chain->links[graph->stages].delay = gf->duration + gb->duration + turn;
}

static void time_links(ps_chain *chain) {
    double clock = 0, rest = chain->exit;
    for (int k = 0; k < chain->count; k++) {
        chain->links[k].head = clock + chain->links[k].delay;
        clock = chain->links[k].head + chain->links[k].duration;
    }
    for (int k = chain->count - 1; k >= 0; k--) {
        ps_link *link = &chain->links[k];
        link->tail =
            link->duration + ps_max(rest, link->weight - ps_graph_origin(chain->graph, link->rank));
        rest = link->delay + link->tail;
    }
}

static ps_lattice time_lattice(const ps_graph *graph) {
    ps_lattice times = {0};
    for (int p = 0; p < graph->pass_count && !times.dense; p++) {
        const ps_pass *pass = &graph->passes[p];
        bool split = pass->kind == PS_I || pass->kind == PS_W;
        if (graph->split_backward ? pass->kind == PS_B : split)
            continue;
        ps_lattice_add(&times, pass->duration);
        for (int i = 0; i < pass->input_count; i++)
            ps_lattice_add(&times, pass->inputs[i].comm);
    }
    return times;
}

ps_status ps_chain_init(ps_chain *chain, const ps_graph *graph, ps_error *err) {
    *chain = (ps_chain){.graph = graph, .count = 2 * graph->stages};
    chain->links = PS_ARENA_NEW(&chain->arena, ps_link, chain->count);
    chain->first = PS_ARENA_NEW(&chain->arena, int, graph->ranks + 1);
    chain->stages = PS_ARENA_NEW(&chain->arena, int, graph->stages);
    chain->room = PS_ARENA_NEW(&chain->arena, double, graph->ranks);
    if (chain->arena.failed)
        return PS_FAIL_NOMEM(err);
    group_stages(chain);
    for (int rank = 0; rank < graph->ranks; rank++)
        link_rank(chain, rank);
    link_modules(chain);
    time_links(chain);
    chain->times = time_lattice(graph);
    return PS_OK;
}

void ps_chain_release(ps_chain *chain) {
    ps_arena_free(&chain->arena);
}
