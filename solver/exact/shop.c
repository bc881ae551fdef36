#include "solver/exact/shop.h"

bool ps_shop_accepts(const ps_chain *chain) {
    for (int rank = 0; rank < chain->graph->ranks; rank++)
        if (ps_chain_chunks(chain, rank) > PS_SHOP_MAX_CHUNKS)
            return false;
    return chain->graph->microbatches <= PS_SHOP_MAX_MICROBATCHES;
}

static int add_task(ps_shop *shop, ps_task task) {
    ps_machine *machine = &shop->machines[task.machine];
    machine->tasks[machine->task_count++] = shop->task_count;
    shop->tasks[shop->task_count] = task;
    return shop->task_count++;
}

/* Links on ranks that are not kept become the delay before the next task. */
static void add_links(ps_shop *shop, const int *machine_of) {
    double delay = 0;
    for (int k = 0; k < shop->chain->count; k++) {
        const ps_link *link = &shop->chain->links[k];
        delay += link->delay;
        if (machine_of[link->rank] < 0) {
            delay += link->duration;
            continue;
        }
        const ps_machine *machine = &shop->machines[machine_of[link->rank]];
        double memory = link->forward ? link->activation : -link->activation;
        add_task(shop,
                 (ps_task){.machine = machine_of[link->rank],
                           .link = k,
                           .previous =
                               machine->task_count ? machine->tasks[machine->task_count - 1] : -1,
                           .pool = -1,
                           .delay = delay,
                           .duration = link->duration,
                           .memory = memory,
                           .holds = memory,
                           .owes = link->duration});
        delay = 0;
    }
    shop->link_tasks = shop->task_count;
}

/* A pool counts the W's that are pending, and not those that have run. */
static int find_pool(ps_shop *shop, int machine, const ps_link *link) {
    for (int t = shop->link_tasks; t < shop->task_count; t++) {
        const ps_task *pool = &shop->tasks[t];
        if (pool->machine == machine && pool->duration == link->weight &&
            pool->holds == link->retained)
            return t;
    }
    return add_task(shop, (ps_task){.machine = machine,
                                    .link = -1,
                                    .previous = -1,
                                    .pool = -1,
                                    .duration = link->weight,
                                    .memory = -link->retained,
                                    .holds = link->retained,
                                    .owes = link->weight});
}

static void add_pools(ps_shop *shop, const ps_keep *keep) {
    int per_microbatch = shop->link_tasks;
    for (int t = 0; t < shop->link_tasks; t++) {
        ps_task *task = &shop->tasks[t];
        const ps_link *link = &shop->chain->links[task->link];
        if (!link->splits || keep[link->rank] != PS_KEEP_WHOLE)
            continue;
        task->pool = find_pool(shop, task->machine, link);
        task->memory += link->retained;
        task->owes += link->weight;
        per_microbatch++;
    }
    shop->decisions = per_microbatch * shop->microbatches;
}

static ps_status add_drains(ps_shop *shop, ps_machine *machine, ps_error *err) {
    ps_ramps ramps;
    PS_TRY(ps_ramps_find(&ramps, shop->chain, machine->rank, err));
    for (const ps_ramp *ramp = ramps.cool_down; ramp < ramps.cool_down + ramps.count; ramp++)
        for (int at = 0; at < machine->task_count; at++)
            if (ramp->link >= 0 && shop->tasks[machine->tasks[at]].link == ramp->link &&
                ramp->time - ramp->work > -machine->origin)
                machine->drains[machine->drain_count++] =
                    (ps_drain){machine->tasks[at], ramp->time - ramp->work};
    return PS_OK;
}

ps_status ps_shop_init(ps_shop *shop, const ps_chain *chain, const ps_windows *windows,
                       const ps_keep *keep, ps_error *err) {
    const ps_graph *graph = chain->graph;
    *shop = (ps_shop){.chain = chain, .windows = windows, .microbatches = graph->microbatches};
    shop->tasks = PS_ARENA_NEW(&shop->arena, ps_task, 3 * graph->stages);
    shop->machines = PS_ARENA_NEW(&shop->arena, ps_machine, graph->ranks);
    int *machine_of = PS_ARENA_NEW(&shop->arena, int, graph->ranks);
    if (shop->arena.failed)
        return PS_FAIL_NOMEM(err);
    for (int rank = 0; rank < graph->ranks; rank++) {
        bool kept = keep[rank] != PS_KEEP_DELAY && ps_chain_chunks(chain, rank) > 0;
        machine_of[rank] = kept ? shop->machine_count++ : -1;
        if (kept)
            shop->machines[machine_of[rank]] = (ps_machine){
                .rank = rank, .room = chain->room[rank], .origin = ps_graph_origin(graph, rank)};
    }
    add_links(shop, machine_of);
    add_pools(shop, keep);
    const ps_task *first = &shop->tasks[0];
    shop->in_flight =
        ps_count_fitting(shop->machines[first->machine].room, first->memory, shop->microbatches);
    shop->in_flight = ps_imin(shop->in_flight + 1, shop->microbatches); /* against rounding */
    for (int q = 0; q < shop->machine_count; q++)
        PS_TRY(add_drains(shop, &shop->machines[q], err));
    return PS_OK;
}

void ps_shop_release(ps_shop *shop) {
    ps_arena_free(&shop->arena);
}
