#include "solver/exact.h"

#include <math.h>
#include <stdio.h>

#include "solver/bounds/quick.h"
#include "solver/exact/search.h"

#define MAX_ACTIONS 6000
#define FIRST_WIDTH 8
#define GROWTH 6

static const char *refusal(const ps_chain *chain) {
    const ps_graph *graph = chain->graph;
    if (graph->multimodal)
        return "the exact search does not take an encoder or a generator";
    if (!ps_shop_accepts(chain) || (int64_t)chain->count * graph->microbatches > MAX_ACTIONS)
        return "too many actions for the exact search";
    return NULL;
}

/* Ever wider passes, each of which may lower `upper` for the next. */
static ps_status widen(const ps_shop *shop, const ps_challenge *challenge, ps_verdict *verdict,
                       ps_error *err) {
    ps_search search = {.upper = challenge->upper,
                        .lower = -INFINITY,
                        .width = FIRST_WIDTH,
                        .aim = PS_AIM_SCHEDULE,
                        .control = challenge->control};
    while (search.width > 0) {
        ps_findings found;
        search.ticks = challenge->ticks - verdict->ticks;
        PS_TRY(ps_search_run(shop, &search, &found, err));
        verdict->ticks += found.ticks;
        if (found.schedule) {
            ps_schedule_free(verdict->schedule);
            verdict->schedule = found.schedule;
            search.upper = found.objective;
        }
        ps_verdict_raise(verdict, shop->chain, ps_min(found.bound, search.upper), "exact search");
        if (found.complete ||
            ps_max(verdict->bound, challenge->lower) >= search.upper * (1 - 1e-10))
            break;
        search.width = ps_search_next_width(shop, &search, &found, GROWTH);
    }
    return PS_OK;
}

static ps_status prove(ps_chain *chain, const ps_challenge *challenge, ps_verdict *verdict,
                       ps_error *err) {
    const char *why = refusal(chain);
    if (why) {
        snprintf(verdict->note, sizeof verdict->note, "%s", why);
        return PS_OK;
    }
    ps_windows windows;
    ps_keep *keep = PS_ARENA_NEW(&chain->arena, ps_keep, chain->graph->ranks);
    PS_TRY(ps_windows_init(&windows, chain, &chain->arena, err));
    PS_TRY(ps_ramps_narrow(&windows, chain, err));
    for (int rank = 0; rank < chain->graph->ranks; rank++)
        keep[rank] = PS_KEEP_WHOLE;
    ps_shop shop;
    ps_status status = ps_shop_init(&shop, chain, &windows, keep, err);
    if (status == PS_OK)
        status = widen(&shop, challenge, verdict, err);
    ps_shop_release(&shop);
    return status;
}

ps_status ps_exact_prove(const ps_challenge *challenge, ps_verdict *verdict, ps_error *err) {
    *verdict = (ps_verdict){0};
    ps_chain chain;
    ps_status status = ps_chain_init(&chain, challenge->graph, err);
    if (status == PS_OK)
        status = prove(&chain, challenge, verdict, err);
    ps_chain_release(&chain);
    if (status != PS_OK) {
        ps_schedule_free(verdict->schedule);
        verdict->schedule = NULL;
    }
    return status;
}
