/* The user's problem as stated. A ps_graph is what it means under one layout. */
#ifndef PS_MODEL_WORKLOAD_H
#define PS_MODEL_WORKLOAD_H

#include "model/action.h"
#include "model/limits.h"

/* One number, or a list when count > 0. A single time or activation is per rank, and is divided
 * among that rank's stages; a list is per stage (comm: per boundary; memory_limit: per rank). */
typedef struct ps_values {
    double single;
    int count;
    double *list;
} ps_values;

typedef enum {
    PS_PLACE_AUTO,
    PS_PLACE_LINEAR,
    PS_PLACE_INTERLEAVED,
    PS_PLACE_V,
    PS_PLACE_EXPLICIT
} ps_placement;

typedef enum { PS_SPAN, PS_MAKESPAN } ps_objective;

/* An encoder or a generator; all figures are per microbatch. */
typedef struct ps_module {
    bool present;
    double forward, backward, activation;
} ps_module;

typedef struct ps_workload {
    int ranks, microbatches;
    ps_values forward, backward_input, backward_weight, comm, activation, retained;
    ps_values memory_limit; /* a single INFINITY for none */
    ps_placement placement;
    int *stage_rank; /* PS_PLACE_EXPLICIT: each stage's rank */
    int stage_rank_count;
    int chunks; /* 0 when not given */
    bool split_backward;
    bool whole_backward; /* only `backward` is known: it is in backward_input, and W is 0 */
    ps_objective objective;
    bool time_in_ms, memory_in_bytes; /* the input carried units, and was converted to these */
    ps_module encoder, generator;
    int encoder_window;        /* shapes the BigMac schedules; the search obeys the cap alone */
    double variance[PS_KINDS]; /* of each kind's duration, for simulation */
} ps_workload;

static inline double ps_values_at(const ps_values *values, int index) {
    return values->count ? values->list[index] : values->single;
}
/* Both release any list held before. */
void ps_values_set_single(ps_values *values, double single);
ps_status ps_values_set_list(ps_values *values, const double *list, int count, ps_error *err);

/* All defaults, with no ranks, microbatches or times yet; NULL when out of memory.
 * `retained` is 1 like `activation`: whoever sets one sets the other. */
ps_workload *ps_workload_new(void);
ps_workload *ps_workload_copy(const ps_workload *workload);
void ps_workload_free(ps_workload *workload);

/* The stage count that per-stage lists (costs, or comm) fix, or 0 when any count will do. */
int ps_workload_listed_stages(const ps_workload *workload);
/* Ranges, list lengths and limits. Every other function expects a workload that passed. */
ps_status ps_workload_validate(const ps_workload *workload, ps_error *err);

const char *ps_placement_name(ps_placement placement);
const char *ps_objective_name(ps_objective objective);

#endif
