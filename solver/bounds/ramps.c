#include "solver/bounds/ramps.h"

#include <math.h>
#include <stdlib.h>

#include "solver/bounds/knapsack.h"

/* One rank, and the ways in which a microbatch in flight can hold its memory. */
typedef struct {
    const ps_route *route;
    int rank, chunks;
    int others;       /* the microbatches beside the first or the last */
    double *forward;  /* [c]: the forward time of the chunks before c */
    double *backward; /* [c]: their backward time */
    ps_item *items;
    int count;
} filling;

static double held(const filling *f, int chunk) {
    return ps_route_forward(f->route, f->rank, chunk)->held;
}

static void add_microbatches(filling *f, double work, double memory, int limit) {
    f->items[f->count++] = (ps_item){work, memory, limit, true};
}

/* Microbatches that hold the chunks up to this one and pass the rank's last chunk on this side of
 * the ramp. One of them does so while all the others are held. */
static void add_round_trips(filling *f, int chunk, double work) {
    double room = f->route->room[f->rank] - held(f, f->chunks - 1);
    add_microbatches(f, work, held(f, chunk), ps_count_fitting(room, held(f, chunk), f->others));
}

static void add_module(filling *f, ps_kind kind, double memory) {
    const ps_graph *graph = f->route->graph;
    const ps_pass *pass = ps_graph_pass(graph, kind, 0);
    int spread = (graph->microbatches + graph->ranks - 1 - f->rank) / graph->ranks;
    int own = pass->rank == f->rank ? graph->microbatches : 0;
    f->items[f->count++] =
        (ps_item){pass->duration, memory, pass->rank == PS_SPREAD ? spread : own, false};
}

static void add_modules(filling *f, ps_kind encoder_kind, bool generator) {
    if (!f->route->graph->multimodal)
        return;
    add_module(f, encoder_kind, ps_graph_pass(f->route->graph, PS_VF, 0)->memory);
    if (generator) {
        add_module(f, PS_GF, 0);
        add_module(f, PS_GB, 0);
    }
}

/* The work of the ramp's own microbatch, plus the most that fits beside it. */
static double fill(filling *f, int chunk, double own_work) {
    double room = f->route->room[f->rank] - held(f, chunk);
    double work = own_work + ps_knapsack(f->items, f->count, room, f->others);
    f->count = 0;
    return work;
}

static ps_ramp warm_up(filling *f, int chunk, const ps_leg *leg) {
    int reached = leg->forward ? chunk : f->chunks - 1;
    double own = f->forward[chunk];
    for (int c = 0; c < reached; c++)
        add_microbatches(f, f->forward[c + 1], held(f, c), f->others);
    if (!leg->forward) {
        own = f->forward[f->chunks] + f->backward[f->chunks] - f->backward[chunk + 1];
        add_round_trips(f, chunk, own);
    }
    add_modules(f, PS_VF, !leg->forward);
    return (ps_ramp){(int)(leg - f->route->legs), fill(f, chunk, own), leg->head};
}

static ps_ramp cool_down(filling *f, int chunk, const ps_leg *leg) {
    int unfinished = leg->forward ? f->chunks : chunk;
    double own = f->backward[chunk] + leg->weight;
    for (int c = 0; c < unfinished; c++)
        add_microbatches(f, f->backward[c + 1], held(f, c), f->others);
    if (leg->forward) {
        own = f->forward[f->chunks] - f->forward[chunk + 1] + f->backward[f->chunks];
        add_round_trips(f, chunk, own);
    }
    for (int c = 0; c < f->chunks; c++) {
        const ps_leg *gradient = ps_route_gradient(f->route, f->rank, c);
        bool own_too = !leg->forward && c > chunk;
        f->items[f->count++] =
            (ps_item){gradient->weight, gradient->retained, f->others + own_too, false};
    }
    add_modules(f, PS_VB, leg->forward);
    return (ps_ramp){(int)(leg - f->route->legs), fill(f, chunk, own), leg->tail - leg->duration};
}

static void add_ramps(ps_ramps *ramps, filling *f) {
    for (int c = 0; c < f->chunks; c++) {
        const ps_leg *gradient = ps_route_gradient(f->route, f->rank, c);
        f->forward[c + 1] = f->forward[c] + ps_route_forward(f->route, f->rank, c)->duration;
        f->backward[c + 1] = f->backward[c] + gradient->duration + gradient->weight;
    }
    int samples = ps_imin(f->chunks, PS_MAX_RAMPS / 2);
    for (int sample = 0; sample < samples; sample++) {
        int chunk = sample * (f->chunks - 1) / ps_imax(1, samples - 1);
        const ps_leg *legs[] = {ps_route_forward(f->route, f->rank, chunk),
                                ps_route_gradient(f->route, f->rank, chunk)};
        for (int i = 0; i < PS_COUNT(legs); i++) {
            ramps->warm_up[ramps->count] = warm_up(f, chunk, legs[i]);
            ramps->cool_down[ramps->count++] = cool_down(f, chunk, legs[i]);
        }
    }
}

ps_status ps_ramps_find(ps_ramps *ramps, const ps_route *route, int rank, ps_error *err) {
    const ps_graph *graph = route->graph;
    ramps->count = 1;
    ramps->warm_up[0] = (ps_ramp){-1, 0, graph->release[rank]};
    ramps->cool_down[0] = (ps_ramp){-1, 0, -ps_graph_origin(graph, rank)};

    int chunks = ps_route_chunks(route, rank);
    double *sums = PS_NEW(double, 2 * (chunks + 1));
    ps_item *items = PS_NEW(ps_item, 2 * chunks + 4);
    bool allocated = sums && items;
    if (allocated) {
        filling f = {route, rank, chunks, graph->microbatches - 1, sums, sums + chunks + 1,
                     items, 0};
        add_ramps(ramps, &f);
    }
    free(sums);
    free(items);
    return allocated ? PS_OK : PS_FAIL_NOMEM(err);
}

/* The least time that `work` takes beyond `own`, with the best ramp at its other end. With work
 * left between two ramps, the first of one leg cannot come after the last of the other. */
static double beyond(const ps_ramp *own, const ps_ramp *others, int count, double work) {
    double time = -INFINITY;
    for (const ps_ramp *other = others; other < others + count; other++) {
        double between = work - own->work - other->work;
        if (between > 1e-9 * work)
            time = ps_max(time, between + other->time);
    }
    return time;
}

double ps_ramps_bound(const ps_ramps *ramps, double work) {
    double bound = 0;
    for (const ps_ramp *up = ramps->warm_up; up < ramps->warm_up + ramps->count; up++)
        bound = ps_max(bound, up->time + beyond(up, ramps->cool_down, ramps->count, work));
    return bound;
}

static void narrow_rank(ps_windows *windows, const ps_route *route, const ps_ramps *ramps,
                        double work) {
    int microbatches = route->graph->microbatches;
    for (int j = 1; j < ramps->count; j++) {
        const ps_ramp *up = &ramps->warm_up[j], *down = &ramps->cool_down[j];
        for (int i = 0; i < microbatches; i++) {
            size_t at = (size_t)i * (size_t)route->count + (size_t)up->leg;
            double end = beyond(down, ramps->warm_up, ramps->count, (i + 1) * work);
            double tail = beyond(up, ramps->cool_down, ramps->count, (microbatches - i) * work);
            windows->head[at] = ps_max(windows->head[at], end - route->legs[up->leg].duration);
            windows->tail[at] = ps_max(windows->tail[at], tail);
        }
    }
}

ps_status ps_ramps_narrow(ps_windows *windows, const ps_route *route, ps_error *err) {
    for (int rank = 0; rank < route->graph->ranks; rank++) {
        ps_ramps ramps;
        PS_TRY(ps_ramps_find(&ramps, route, rank, err));
        double work = 0;
        for (int chunk = 0; chunk < ps_route_chunks(route, rank); chunk++) {
            const ps_leg *gradient = ps_route_gradient(route, rank, chunk);
            work += ps_route_forward(route, rank, chunk)->duration + gradient->duration +
                    gradient->weight;
        }
        narrow_rank(windows, route, &ramps, work);
    }
    return ps_windows_propagate(windows, route, err);
}
