/* A graph as the bounds see it: the chain that one microbatch follows, forwards through the stages
 * and back, with each W hanging off its gradient. An encoder or generator is only a delay here.
 * Microbatch i of a link means the i-th to run it, so nothing is assumed about their order. */
#ifndef PS_SOLVER_BOUNDS_CHAIN_H
#define PS_SOLVER_BOUNDS_CHAIN_H

#include "model/graph.h"
#include "solver/bounds/lattice.h"

/* Link s is stage s's forward, and link 2 * stages - 1 - s is its gradient. */
typedef struct ps_link {
    int rank, stage;
    bool forward;
    bool splits;     /* a gradient that may be an I; otherwise it is always a B */
    double delay;    /* after the end of the link before, or after time 0 */
    double duration; /* of the I, if it splits */
    double weight;   /* the duration of the W, if it splits; otherwise 0 */
    double activation, retained;
    double held; /* the activations of this stage and the earlier ones on its rank */
    double head; /* the earliest start */
    double tail; /* the objective is at least any start plus this */
} ps_link;

typedef struct ps_chain {
    const ps_graph *graph;
    int count;
    ps_link *links;
    int *first, *stages; /* rank r has stages[first[r]] to stages[first[r + 1] - 1], ascending */
    double *room;        /* per rank: the most memory that the checker lets it hold */
    double exit;         /* the objective is at least the last link's end plus this */
    ps_lattice times;    /* every schedule's objective is on it */
    ps_arena arena;
} ps_chain;

/* The graph must outlive the chain. Release it even after a failure. */
ps_status ps_chain_init(ps_chain *chain, const ps_graph *graph, ps_error *err);
void ps_chain_release(ps_chain *chain);

static inline int ps_chain_chunks(const ps_chain *chain, int rank) {
    return chain->first[rank + 1] - chain->first[rank];
}
static inline const ps_link *ps_chain_forward(const ps_chain *chain, int rank, int chunk) {
    return &chain->links[chain->stages[chain->first[rank] + chunk]];
}
static inline const ps_link *ps_chain_gradient(const ps_chain *chain, int rank, int chunk) {
    return &chain->links[chain->count - 1 - chain->stages[chain->first[rank] + chunk]];
}
/* The least that a backward holds between its gradient and its end: a B holds the activation. */
static inline double ps_link_least_retained(const ps_link *link) {
    return link->splits ? ps_min(link->activation, link->retained) : link->activation;
}
/* How many pieces of `size` fit in `room`, up to `limit`. */
static inline int ps_count_fitting(double room, double size, int limit) {
    return size * limit <= room ? limit : room <= 0 ? 0 : (int)(room / size);
}

#endif
