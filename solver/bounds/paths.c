#include "solver/bounds/paths.h"

#include <math.h>
#include <stdlib.h>

/* For lack of memory, a forward of microbatch i + lag follows a backward of microbatch i. */
typedef struct {
    int forward, gradient; /* legs */
    int lag;
    bool after_weight; /* it follows the W, and not just the gradient */
} memory_arc;

typedef struct {
    int count;
    memory_arc *arcs; /* by ascending forward */
    int longest_lag;
} arc_list;

static void add_arc(arc_list *list, const ps_route *route, memory_arc arc) {
    if (arc.lag >= route->graph->microbatches)
        return;
    list->arcs[list->count++] = arc;
    list->longest_lag = ps_imax(list->longest_lag, arc.lag);
}

/* The room that a forward's own microbatch leaves is shared by those before it. */
static void add_arcs(arc_list *list, const ps_route *route, int forward, const ps_leg *gradient) {
    int microbatches = route->graph->microbatches, leg = (int)(gradient - route->legs);
    double room = route->room[gradient->rank] - route->legs[forward].held;
    int whole = 1 + ps_count_fitting(room, gradient->held, microbatches);
    int retained = 1 + ps_count_fitting(room, ps_leg_least_retained(gradient), microbatches);
    if (whole < retained)
        add_arc(list, route, (memory_arc){forward, leg, whole, false});
    add_arc(list, route, (memory_arc){forward, leg, retained, true});
}

/* Each forward waits for its own stage's backwards, and a rank's last one for all its stages'. */
static ps_status find_arcs(arc_list *list, const ps_route *route, ps_error *err) {
    const ps_graph *graph = route->graph;
    *list = (arc_list){.arcs = PS_NEW(memory_arc, 4 * graph->stages)};
    if (!list->arcs)
        return PS_FAIL_NOMEM(err);
    for (int stage = 0; stage < graph->stages; stage++) {
        int rank = route->legs[stage].rank, chunk = graph->chunk[stage];
        int from = chunk == ps_route_chunks(route, rank) - 1 ? 0 : chunk;
        for (int other = from; other <= chunk; other++)
            add_arcs(list, route, stage, ps_route_gradient(route, rank, other));
    }
    return PS_OK;
}

static double arc_length(const ps_route *route, const memory_arc *arc) {
    const ps_leg *gradient = &route->legs[arc->gradient];
    return gradient->duration + (arc->after_weight ? gradient->weight : 0);
}

/* Two starts of a leg are at least its duration apart. */
static inline double after_previous(const double *previous, int k, const ps_leg *leg) {
    return previous ? previous[k] + leg->duration : -INFINITY;
}

/* Raises the heads. Microbatch i is in row i & mask, so a ring of rows will do. */
static void raise_heads(const ps_route *route, const arc_list *list, double *head, int mask) {
    size_t width = (size_t)route->count;
    const double *previous = NULL;
    for (int i = 0; i < route->graph->microbatches; i++) {
        double *row = head + (size_t)(i & mask) * width, clock = 0;
        for (const memory_arc *arc = list->arcs; arc < list->arcs + list->count; arc++) {
            if (arc->lag > i)
                continue;
            double freed = head[(size_t)((i - arc->lag) & mask) * width + (size_t)arc->gradient];
            row[arc->forward] = ps_max(row[arc->forward], freed + arc_length(route, arc));
        }
        for (int k = 0; k < route->count; k++) {
            const ps_leg *leg = &route->legs[k];
            double known = ps_max(row[k], after_previous(previous, k, leg));
            row[k] = ps_max(known, clock + leg->delay);
            clock = row[k] + leg->duration;
        }
        previous = row;
    }
}

static void raise_tails(const ps_route *route, const arc_list *list, double *tail) {
    size_t width = (size_t)route->count;
    int microbatches = route->graph->microbatches;
    const double *next = NULL;
    for (int i = microbatches - 1; i >= 0; i--) {
        double *row = tail + (size_t)i * width, rest = route->exit;
        for (const memory_arc *arc = list->arcs; arc < list->arcs + list->count; arc++) {
            if (i + arc->lag >= microbatches)
                continue;
            double waiting = tail[(size_t)(i + arc->lag) * width + (size_t)arc->forward];
            row[arc->gradient] = ps_max(row[arc->gradient], waiting + arc_length(route, arc));
        }
        for (int k = route->count - 1; k >= 0; k--) {
            const ps_leg *leg = &route->legs[k];
            double known = ps_max(row[k], after_previous(next, k, leg));
            row[k] = ps_max(known, rest + leg->duration);
            rest = row[k] + leg->delay;
        }
        next = row;
    }
}

ps_status ps_bound_paths(const ps_route *route, double *bound, ps_error *err) {
    arc_list list;
    PS_TRY(find_arcs(&list, route, err));
    int rows = 2, last = route->graph->microbatches - 1;
    while (rows <= list.longest_lag)
        rows *= 2;
    /* A reused row holds an earlier microbatch's heads, which hold for a later one too. */
    double *head = PS_NEW(double, (size_t)ps_imin(rows, last + 1) * (size_t)route->count);
    if (!head) {
        free(list.arcs);
        return PS_FAIL_NOMEM(err);
    }
    raise_heads(route, &list, head, rows - 1);
    const double *row = head + (size_t)(last & (rows - 1)) * (size_t)route->count;
    *bound = 0;
    for (int k = 0; k < route->count; k++)
        *bound = ps_max(*bound, row[k] + route->legs[k].tail);
    free(head);
    free(list.arcs);
    return PS_OK;
}

ps_status ps_windows_init(ps_windows *windows, const ps_route *route, ps_arena *arena,
                          ps_error *err) {
    size_t width = (size_t)route->count, size = width * (size_t)route->graph->microbatches;
    windows->head = PS_ARENA_NEW(arena, double, size);
    windows->tail = PS_ARENA_NEW(arena, double, size);
    if (arena->failed)
        return PS_FAIL_NOMEM(err);
    for (size_t row = 0; row < size; row += width)
        for (size_t k = 0; k < width; k++)
            windows->tail[row + k] = route->legs[k].tail;
    return ps_windows_propagate(windows, route, err);
}

ps_status ps_windows_propagate(ps_windows *windows, const ps_route *route, ps_error *err) {
    arc_list list;
    PS_TRY(find_arcs(&list, route, err));
    raise_heads(route, &list, windows->head, -1);
    raise_tails(route, &list, windows->tail);
    free(list.arcs);
    return PS_OK;
}
