/* A graph unrolled into one task per action. Each stage takes its forwards, and its input
 * gradients, in microbatch order: the microbatches are alike, so this loses nothing. */
#ifndef PS_SOLVER_ILP_TASKS_H
#define PS_SOLVER_ILP_TASKS_H

#include "model/graph.h"
#include "solver/bounds/lattice.h"

#define PS_NO_TASK (-1)

/* The two directions of time. Whatever holds for heads holds, mirrored, for tails. */
typedef enum { PS_EARLIER, PS_LATER } ps_side;

typedef struct ps_task {
    ps_action action;
    int rank;
    double duration, memory;
    /* For an I that may run fused, the W that then follows at once; otherwise PS_NO_TASK. */
    int partner;
    int phases;  /* the tasks of its stage and microbatch, which lie together from the F on */
    double held; /* by that stage and microbatch, once this task has run */
} ps_task;

typedef struct ps_arc {
    int from, to;
    double delay;
    bool gradient; /* it leaves later when `from` is fused with its partner */
} ps_arc;

/* Each task has one arc per input of its pass, and one for the microbatch order, on each side. */
#define PS_MAX_ARCS (PS_MAX_INPUTS + 1)
typedef struct ps_arcs {
    int count;
    ps_arc items[PS_MAX_ARCS];
} ps_arcs;

typedef struct ps_tasks {
    const ps_graph *graph;
    int count;
    ps_task *items;
    int *first;       /* rank r has tasks first[r] to first[r + 1] - 1 */
    int *stage_first; /* a stage's tasks go microbatch by microbatch: F then B, or F, I and W */
    ps_arcs *arcs[2]; /* per ps_side and task */
    double *cap;      /* per rank; INFINITY where no order could exceed it */
    ps_lattice times; /* on which every schedule's objective lies */
    ps_arena arena;
} ps_tasks;

typedef struct ps_tasks_size {
    double tasks;
    double pairs; /* tasks of one rank that might run in either order, roughly */
} ps_tasks_size;

/* Without building anything. */
ps_tasks_size ps_tasks_measure(const ps_graph *graph);
/* For a graph without an encoder or a generator. Release the tasks even after a failure. */
ps_status ps_tasks_build(ps_tasks *tasks, const ps_graph *graph, ps_error *err);
void ps_tasks_release(ps_tasks *tasks);
/* The task that an action begins with. For a W that its stage's B includes: PS_NO_TASK. */
int ps_tasks_find(const ps_tasks *tasks, ps_action action);

#endif
