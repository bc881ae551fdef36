/* What the state search solves: a pipeline, or a relaxation of it, as machines that each choose
 * among a few jobs. Every job runs once per microbatch, in order. */
#ifndef PS_SOLVER_EXACT_SHOP_H
#define PS_SOLVER_EXACT_SHOP_H

#include "solver/bounds/paths.h"
#include "solver/bounds/ramps.h"

#define PS_SHOP_MAX_CHUNKS 10 /* per kept rank, so that its jobs fit the bits of a word */

/* How much of a rank a relaxation keeps. */
typedef enum {
    PS_KEEP_DELAY, /* its actions only take time, and may overlap */
    PS_KEEP_ROUTE, /* a machine with a cap, but its W's take neither time nor memory */
    PS_KEEP_WHOLE
} ps_detail;

/* Backwards, time counts down from the objective: a W takes memory and comes before its gradient,
 * and a forward frees memory. A B is relaxed to a W and an I that hold no more than it does. */
typedef enum { PS_FORWARDS, PS_BACKWARDS } ps_direction;

/* A leg of the route, or a pool of a machine's W's that are alike. A leg counts its runs. A pool
 * counts the W's that wait to run, or backwards those that have run ahead of their gradients. */
typedef struct ps_job {
    int machine;
    int leg;      /* -1 for a pool */
    int previous; /* the machine's leg before this one, or -1 */
    int feeds;    /* forwards: a gradient's pool, or -1 */
    int needs;    /* backwards: the same */
    int members;  /* of a pool: how many gradients share it */
    double delay; /* after the job before */
    double duration;
    double memory; /* the change on its machine */
    double holds;  /* a machine's memory is the sum of holds x count */
    double owes;   /* its work left is the sum of owes x runs left, or for a pool x count */
} ps_job;

/* While `job` has runs left, the objective is at least clock + work left + `extra`. */
typedef struct ps_drain {
    int job;
    double extra;
} ps_drain;

typedef struct ps_machine {
    int rank;
    double room;
    double opens;  /* its clock at the start */
    double tail;   /* the objective is at least its last end plus this */
    int innermost; /* the last of its legs that take an activation */
    int job_count, drain_count;
    int jobs[3 * PS_SHOP_MAX_CHUNKS];
    ps_drain drains[PS_MAX_RAMPS];
} ps_machine;

typedef struct ps_shop {
    const ps_route *route;
    ps_direction direction;
    int microbatches;
    int leg_jobs, job_count; /* the legs come first, in the order that they run; then the W's */
    ps_job *jobs;
    int machine_count;
    ps_machine *machines;
    ps_windows windows; /* in the shop's direction, at microbatch * leg_jobs + job */
    int in_flight;      /* the most microbatches between the first job and the last */
    int decisions;      /* in a complete schedule */
    ps_arena arena;
} ps_shop;

/* Whether the graph is small enough for a shop's words and counters. */
bool ps_shop_accepts(const ps_route *route);
/* `keep` is per rank, and keeps at least one stage. The route must outlive the shop. Release it
 * even after a failure. */
ps_status ps_shop_init(ps_shop *shop, const ps_route *route, const ps_windows *windows,
                       const ps_detail *keep, ps_direction direction, ps_error *err);
void ps_shop_release(ps_shop *shop);

/* Raises the route's heads, or backwards its tails, to the finite `starts`, which are laid out as
 * the shop's windows are; and propagates. */
ps_status ps_shop_narrow(const ps_shop *shop, const double *starts, ps_windows *windows,
                         ps_error *err);

#endif
