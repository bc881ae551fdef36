/* The actions of a workload under one layout, with their costs, memory effects and dependencies.
 * An action waits only for its own microbatch, so the graph stores one microbatch's passes. */
#ifndef PS_MODEL_GRAPH_H
#define PS_MODEL_GRAPH_H

#include "model/layout.h"

typedef enum {
    PS_REASON_RANK_ORDER,
    PS_REASON_FORWARD_PREVIOUS_RANK,
    PS_REASON_FORWARD_PREVIOUS_CHUNK,
    PS_REASON_SPREAD_ENCODER_READY,
    PS_REASON_ENCODER_READY,
    PS_REASON_OWN_FORWARD,
    PS_REASON_BACKWARD_NEXT_RANK,
    PS_REASON_BACKWARD_NEXT_CHUNK,
    PS_REASON_GENERATOR_BACKWARD_READY,
    PS_REASON_OUTPUT_READY,
    PS_REASON_OWN_GENERATOR_FORWARD,
    PS_REASON_INPUT_GRADIENT_READY,
    PS_REASON_OWN_INPUT_GRADIENT,
    PS_REASONS
} ps_reason;
const char *ps_reason_name(ps_reason reason);

typedef struct ps_input {
    int pass;    /* a stage's I stands for whichever of I and B the schedule runs */
    double comm; /* paid when the two actions are on different ranks */
    ps_reason reason;
} ps_input;

#define PS_MAX_INPUTS 2
typedef struct ps_pass {
    ps_kind kind;
    int stage;
    int rank;     /* or PS_SPREAD */
    bool present; /* false for the passes of a module that the workload lacks */
    double duration;
    double memory; /* the change on its rank */
    int input_count;
    ps_input inputs[PS_MAX_INPUTS];
} ps_pass;

typedef struct ps_graph {
    ps_layout layout;
    int ranks, stages, microbatches;
    bool split_backward; /* I and W are allowed; B always is */
    bool multimodal;     /* it has an encoder or a generator */
    ps_objective objective;
    int pass_count;
    ps_pass *passes; /* at ps_pass_index */
    int *chunk;      /* per stage: how many earlier stages share its rank */
    double *hop;     /* per stage: the delay to the next one; 0 within a rank and for the last */
    double *cap;     /* per rank, or INFINITY; see PS_MEMORY_TOLERANCE */
    double *release; /* per rank: the earliest moment it could start, from which span counts */
    double *work;    /* per rank: its total compute */
    double *minimum_memory; /* per rank: the smallest cap that has a schedule */
    ps_arena arena;
} ps_graph;

/* PS_ERR_INPUT when the workload's lists are for another stage or rank count. Single costs are
 * scaled up when modules have ranks of their own, so that the stages' total stays the same. */
ps_status ps_graph_build(const ps_workload *workload, const ps_layout *layout, ps_graph **out,
                         ps_error *err);
void ps_graph_free(ps_graph *graph);
bool ps_graph_feasible(const ps_graph *graph);

static inline bool ps_memory_fits(double memory, double cap) {
    return memory <= cap * (1 + PS_MEMORY_TOLERANCE);
}
static inline int ps_pass_index(const ps_graph *graph, ps_kind kind, int stage) {
    return kind < PS_STAGE_KINDS ? stage * PS_STAGE_KINDS + (int)kind
                                 : (graph->stages - 1) * PS_STAGE_KINDS + (int)kind;
}
static inline const ps_pass *ps_graph_pass(const ps_graph *graph, ps_kind kind, int stage) {
    return &graph->passes[ps_pass_index(graph, kind, stage)];
}
static inline int ps_pass_rank(const ps_graph *graph, const ps_pass *pass, int microbatch) {
    return pass->rank == PS_SPREAD ? microbatch % graph->ranks : pass->rank;
}
/* What `pass` waits, after the end of one of its inputs, for that microbatch. */
static inline double ps_input_delay(const ps_graph *graph, const ps_pass *pass,
                                    const ps_input *input, int microbatch) {
    int source = ps_pass_rank(graph, &graph->passes[input->pass], microbatch);
    return source == ps_pass_rank(graph, pass, microbatch) ? 0 : input->comm;
}
/* The objective is the largest, over ranks, of the rank's last end minus this. */
static inline double ps_graph_origin(const ps_graph *graph, int rank) {
    return graph->objective == PS_SPAN ? graph->release[rank] : 0;
}

#endif
