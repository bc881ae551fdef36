/* What the state search solves: a pipeline, or a relaxation of it, as machines that each choose
 * among a few tasks. Every task runs once per microbatch, in order. */
#ifndef PS_SOLVER_EXACT_SHOP_H
#define PS_SOLVER_EXACT_SHOP_H

#include "solver/bounds/paths.h"
#include "solver/bounds/ramps.h"

#define PS_SHOP_MAX_CHUNKS 10 /* per kept rank, so that its tasks fit the bits of a word */
#define PS_SHOP_MAX_MICROBATCHES INT16_MAX

/* How much of a rank a relaxation keeps. */
typedef enum {
    PS_KEEP_DELAY, /* its actions only take time, and may overlap */
    PS_KEEP_CHAIN, /* a machine with a cap, but its W's take neither time nor memory */
    PS_KEEP_WHOLE
} ps_keep;

/* A link of the chain, or a pool of W's that are alike. */
typedef struct ps_task {
    int machine;
    int link;     /* -1 for a pool */
    int previous; /* the machine's link task before this one, or -1 */
    int pool;     /* the task that runs a gradient's W, or -1 */
    double delay; /* after the task before */
    double duration;
    double memory; /* the change on its machine */
    double holds;  /* the machine's memory is the sum of holds x count over its tasks */
    double owes;   /* the duration, with that of its W */
} ps_task;

/* While `task` has runs left, the objective is at least clock + work left + `extra`. */
typedef struct ps_drain {
    int task;
    double extra;
} ps_drain;

typedef struct ps_machine {
    int rank;
    double room, origin;
    int task_count, drain_count;
    int tasks[3 * PS_SHOP_MAX_CHUNKS];
    ps_drain drains[PS_MAX_RAMPS];
} ps_machine;

typedef struct ps_shop {
    const ps_chain *chain;
    const ps_windows *windows;
    int microbatches;
    int link_tasks, task_count; /* the links come first, in the chain's order; then the pools */
    ps_task *tasks;
    int machine_count;
    ps_machine *machines;
    int in_flight; /* the most microbatches between the first task and the last */
    int decisions; /* in a complete schedule */
    ps_arena arena;
} ps_shop;

/* Whether the graph is within the limits above. */
bool ps_shop_accepts(const ps_chain *chain);
/* `keep` is per rank, and keeps at least one stage. The chain and the windows must outlive the
 * shop. Release it even after a failure. */
ps_status ps_shop_init(ps_shop *shop, const ps_chain *chain, const ps_windows *windows,
                       const ps_keep *keep, ps_error *err);
void ps_shop_release(ps_shop *shop);

#endif
