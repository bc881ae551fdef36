/* A graph as the bounds see it: the route that one microbatch follows, forwards through the stages
 * and back, with each W hanging off its gradient. An encoder or generator is only a delay here.
 * Microbatch i of a leg means the i-th to run it, so nothing is assumed about their order. */
#ifndef PS_SOLVER_BOUNDS_ROUTE_H
#define PS_SOLVER_BOUNDS_ROUTE_H

#include "model/graph.h"
#include "solver/bounds/lattice.h"

/* Leg s is stage s's forward, and leg 2 * stages - 1 - s is its gradient. */
typedef struct ps_leg {
    int rank, stage;
    bool forward;
    bool splits;     /* a gradient that may be an I; otherwise it is always a B */
    double delay;    /* after the end of the leg before, or after time 0 */
    double duration; /* of the I, if it splits */
    double weight;   /* the duration of the W, if it splits; otherwise 0 */
    double activation, retained;
    double held; /* the activations of this stage and the earlier ones on its rank */
    double head; /* the earliest start */
    double tail; /* the objective is at least any start plus this */
} ps_leg;

typedef struct ps_route {
    const ps_graph *graph;
    int count;
    ps_leg *legs;
    int *first, *stages; /* rank r has stages[first[r]] to stages[first[r + 1] - 1], ascending */
    double *room;        /* per rank: the most memory that the checker lets it hold */
    double exit;         /* the objective is at least the last leg's end plus this */
    ps_lattice times;    /* every schedule's objective is on it */
    ps_arena arena;
} ps_route;

/* The graph must outlive the route. Release it even after a failure. */
ps_status ps_route_init(ps_route *route, const ps_graph *graph, ps_error *err);
void ps_route_release(ps_route *route);

static inline int ps_route_chunks(const ps_route *route, int rank) {
    return route->first[rank + 1] - route->first[rank];
}
static inline const ps_leg *ps_route_forward(const ps_route *route, int rank, int chunk) {
    return &route->legs[route->stages[route->first[rank] + chunk]];
}
static inline const ps_leg *ps_route_gradient(const ps_route *route, int rank, int chunk) {
    return &route->legs[route->count - 1 - route->stages[route->first[rank] + chunk]];
}
/* The least that a backward holds between its gradient and its end: a B holds the activation. */
static inline double ps_leg_least_retained(const ps_leg *leg) {
    return leg->splits ? ps_min(leg->activation, leg->retained) : leg->activation;
}
/* How many pieces of `size` fit in `room`, up to `limit`. */
static inline int ps_count_fitting(double room, double size, int limit) {
    return size * limit <= room ? limit : room <= 0 ? 0 : (int)(room / size);
}

#endif
