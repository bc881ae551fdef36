#include "solver/exact/shop.h"

#include <math.h>

bool ps_shop_accepts(const ps_route *route) {
    const ps_graph *graph = route->graph;
    for (int rank = 0; rank < graph->ranks; rank++) {
        int chunks = ps_route_chunks(route, rank);
        if (chunks > PS_SHOP_MAX_CHUNKS || chunks * graph->microbatches > INT16_MAX)
            return false;
    }
    return 3 * graph->stages < INT16_MAX;
}

static bool runs_forwards(const ps_shop *shop) {
    return shop->direction == PS_FORWARDS;
}

static int add_machine(ps_shop *shop, int rank) {
    const ps_graph *graph = shop->route->graph;
    double head = graph->release[rank], tail = -ps_graph_origin(graph, rank);
    shop->machines[shop->machine_count] = (ps_machine){.rank = rank,
                                                       .room = shop->route->room[rank],
                                                       .opens = runs_forwards(shop) ? head : tail,
                                                       .tail = runs_forwards(shop) ? tail : head};
    return shop->machine_count++;
}

static ps_job *add_job(ps_shop *shop, int machine, double duration, double memory) {
    ps_machine *owner = &shop->machines[machine];
    owner->jobs[owner->job_count++] = shop->job_count;
    ps_job *job = &shop->jobs[shop->job_count++];
    *job = (ps_job){.machine = machine,
                    .leg = -1,
                    .previous = -1,
                    .feeds = -1,
                    .needs = -1,
                    .duration = duration,
                    .memory = memory,
                    .holds = memory,
                    .owes = duration};
    return job;
}

/* Legs on ranks that are not kept become the delay before the next job. */
static void add_legs(ps_shop *shop, const int *machine_of) {
    double delay = 0;
    for (int step = 0; step < shop->route->count; step++) {
        int k = runs_forwards(shop) ? step : shop->route->count - 1 - step;
        const ps_leg *leg = &shop->route->legs[k];
        if (step > 0)
            delay += runs_forwards(shop) ? leg->delay : leg[1].delay;
        int q = machine_of[leg->rank];
        if (q < 0) {
            delay += leg->duration;
            continue;
        }
        ps_machine *machine = &shop->machines[q];
        double sign = leg->forward == runs_forwards(shop) ? 1 : -1;
        ps_job *job = add_job(shop, q, leg->duration, sign * leg->activation);
        if (sign > 0)
            machine->innermost = shop->job_count - 1;
        job->leg = k;
        job->delay = delay;
        if (machine->job_count > 1)
            job->previous = machine->jobs[machine->job_count - 2];
        delay = 0;
    }
    shop->leg_jobs = shop->job_count;
}

static void add_to_pool(ps_shop *shop, ps_job *gradient, const ps_leg *leg) {
    double retained = runs_forwards(shop) ? leg->retained : ps_leg_least_retained(leg);
    double sign = runs_forwards(shop) ? 1 : -1;
    ps_job *pool = shop->jobs + shop->leg_jobs, *end = shop->jobs + shop->job_count;
    while (pool < end && !(pool->machine == gradient->machine && pool->duration == leg->weight &&
                           pool->holds == retained))
        pool++;
    if (pool == end) {
        add_job(shop, gradient->machine, leg->weight, -sign * retained);
        pool->holds = retained;
        pool->owes = sign * leg->weight;
    }
    pool->members++;
    *(runs_forwards(shop) ? &gradient->feeds : &gradient->needs) = (int)(pool - shop->jobs);
    gradient->memory += sign * retained;
    gradient->owes += leg->weight;
}

static void add_weights(ps_shop *shop, const ps_detail *keep) {
    int per_microbatch = shop->leg_jobs;
    for (int t = 0; t < shop->leg_jobs; t++) {
        const ps_leg *leg = &shop->route->legs[shop->jobs[t].leg];
        if (!leg->splits || keep[leg->rank] != PS_KEEP_WHOLE)
            continue;
        add_to_pool(shop, &shop->jobs[t], leg);
        per_microbatch++;
    }
    shop->decisions = per_microbatch * shop->microbatches;
}

static ps_status add_drains(ps_shop *shop, ps_machine *machine, ps_error *err) {
    ps_ramps ramps;
    PS_TRY(ps_ramps_find(&ramps, shop->route, machine->rank, err));
    const ps_ramp *ends = runs_forwards(shop) ? ramps.cool_down : ramps.warm_up;
    for (const ps_ramp *ramp = ends; ramp < ends + ramps.count; ramp++)
        for (int at = 0; at < machine->job_count; at++)
            if (ramp->leg >= 0 && shop->jobs[machine->jobs[at]].leg == ramp->leg &&
                ramp->time - ramp->work > machine->tail)
                machine->drains[machine->drain_count++] =
                    (ps_drain){machine->jobs[at], ramp->time - ramp->work};
    return PS_OK;
}

/* Where the route's windows hold the shop's i-th run of a job. */
static size_t in_route(const ps_shop *shop, int i, int t) {
    int microbatch = runs_forwards(shop) ? i : shop->microbatches - 1 - i;
    return (size_t)microbatch * (size_t)shop->route->count + (size_t)shop->jobs[t].leg;
}

static ps_status copy_windows(ps_shop *shop, const ps_windows *windows, ps_error *err) {
    size_t size = (size_t)shop->microbatches * (size_t)shop->leg_jobs;
    double *head = shop->windows.head = PS_ARENA_NEW(&shop->arena, double, size);
    double *tail = shop->windows.tail = PS_ARENA_NEW(&shop->arena, double, size);
    if (shop->arena.failed)
        return PS_FAIL_NOMEM(err);
    for (int i = 0; i < shop->microbatches; i++) {
        for (int t = 0; t < shop->leg_jobs; t++) {
            size_t at = in_route(shop, i, t);
            double duration = shop->jobs[t].duration;
            *head++ = runs_forwards(shop) ? windows->head[at] : windows->tail[at] - duration;
            *tail++ = runs_forwards(shop) ? windows->tail[at] : windows->head[at] + duration;
        }
    }
    return PS_OK;
}

ps_status ps_shop_init(ps_shop *shop, const ps_route *route, const ps_windows *windows,
                       const ps_detail *keep, ps_direction direction, ps_error *err) {
    const ps_graph *graph = route->graph;
    *shop = (ps_shop){.route = route, .direction = direction, .microbatches = graph->microbatches};
    shop->jobs = PS_ARENA_NEW(&shop->arena, ps_job, 3 * graph->stages);
    shop->machines = PS_ARENA_NEW(&shop->arena, ps_machine, graph->ranks);
    int *machine_of = PS_ARENA_NEW(&shop->arena, int, graph->ranks);
    if (shop->arena.failed)
        return PS_FAIL_NOMEM(err);
    for (int rank = 0; rank < graph->ranks; rank++) {
        bool kept = keep[rank] != PS_KEEP_DELAY && ps_route_chunks(route, rank) > 0;
        machine_of[rank] = kept ? add_machine(shop, rank) : -1;
    }
    add_legs(shop, machine_of);
    add_weights(shop, keep);
    const ps_leg *first = &route->legs[shop->jobs[0].leg];
    int fitting = ps_count_fitting(route->room[first->rank], first->activation, shop->microbatches);
    shop->in_flight = ps_imin(fitting + 1, shop->microbatches); /* one more against rounding */
    for (int q = 0; q < shop->machine_count; q++)
        PS_TRY(add_drains(shop, &shop->machines[q], err));
    return copy_windows(shop, windows, err);
}

void ps_shop_release(ps_shop *shop) {
    ps_arena_free(&shop->arena);
}

ps_status ps_shop_narrow(const ps_shop *shop, const double *starts, ps_windows *windows,
                         ps_error *err) {
    double *times = runs_forwards(shop) ? windows->head : windows->tail;
    for (int i = 0; i < shop->microbatches; i++) {
        for (int t = 0; t < shop->leg_jobs; t++) {
            double time = *starts++ + (runs_forwards(shop) ? 0 : shop->jobs[t].duration);
            if (isfinite(time))
                times[in_route(shop, i, t)] = ps_max(times[in_route(shop, i, t)], time);
        }
    }
    return ps_windows_propagate(windows, shop->route, err);
}
