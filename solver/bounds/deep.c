/* Chooses which relaxations to search. Any choice gives a valid bound; a good one keeps the ranks
 * that get in each other's way, and few others. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "solver/bounds.h"
#include "solver/bounds/quick.h"
#include "solver/exact/search.h"

#define MAX_WINDOWS (1 << 21)
#define FIRST_WIDTH 32
#define GROWTH 5
#define PREVIEW_WIDTH 32
#define MAX_PARTNERS 7

typedef struct {
    const ps_challenge *challenge;
    ps_verdict *verdict;
    ps_chain chain;
    ps_windows windows;
    int ranks;
    int anchor;    /* the rank that every relaxation keeps whole */
    ps_keep *keep; /* the relaxation in hand */
    ps_error *err;
} deep;

static int64_t ticks_left(const deep *d) {
    return d->challenge->ticks - d->verdict->ticks;
}

static bool finished(const deep *d) {
    return d->verdict->bound >= d->challenge->upper * (1 - 1e-10) || ticks_left(d) <= 0 ||
           ps_control_stopped(d->challenge->control);
}

static void keep_all(deep *d, ps_keep keep) {
    for (int rank = 0; rank < d->ranks; rank++)
        d->keep[rank] = keep;
}

static const char *relaxation_name(const ps_shop *shop) {
    return shop->machine_count == 1   ? "one rank, searched"
           : shop->machine_count == 2 ? "two ranks, searched"
                                      : "several ranks, searched";
}

static ps_status run_pass(deep *d, const ps_shop *shop, const ps_search *search,
                          ps_findings *found) {
    PS_TRY(ps_search_run(shop, search, found, d->err));
    d->verdict->ticks += found->ticks;
    ps_verdict_raise(d->verdict, &d->chain, ps_min(found->bound, search->upper),
                     relaxation_name(shop));
    return PS_OK;
}

/* Ever wider passes within `ticks`, or within `earned` once one of them has raised the bound. */
static ps_status widen(deep *d, const ps_shop *shop, int64_t ticks, int64_t earned,
                       ps_findings *found) {
    ps_search search = {.aim = PS_AIM_BOUND,
                        .upper = d->challenge->upper,
                        .width = FIRST_WIDTH,
                        .ticks = ticks,
                        .control = d->challenge->control};
    for (int64_t spent = 0; search.width > 0 && !finished(d);) {
        search.lower = d->verdict->bound * (1 + 1e-10);
        search.ticks = ticks - spent;
        PS_TRY(run_pass(d, shop, &search, found));
        if (found->complete)
            break;
        if (d->verdict->bound > search.lower)
            ticks = earned;
        search.ticks = ticks - spent;
        spent += found->ticks;
        search.width = ps_search_next_width(shop, &search, found, GROWTH);
    }
    return PS_OK;
}

/* Searches the relaxation in hand with these shares of the ticks that are left. */
static ps_status solve(deep *d, double share, double earned, ps_findings *found) {
    *found = (ps_findings){0};
    if (finished(d))
        return PS_OK;
    ps_shop shop;
    ps_status status = ps_shop_init(&shop, &d->chain, &d->windows, d->keep, d->err);
    double left = ps_min((double)ticks_left(d), 1e18);
    if (status == PS_OK)
        status = widen(d, &shop, (int64_t)(share * left), (int64_t)(earned * left), found);
    ps_shop_release(&shop);
    return status;
}

static ps_status preview(deep *d, double *ceiling) {
    *ceiling = 0;
    if (finished(d))
        return PS_OK;
    ps_shop shop;
    ps_search search = {.aim = PS_AIM_OBJECTIVE,
                        .upper = d->challenge->upper,
                        .width = PREVIEW_WIDTH,
                        .ticks = ticks_left(d) / 8,
                        .control = d->challenge->control};
    ps_findings found = {0};
    ps_status status = ps_shop_init(&shop, &d->chain, &d->windows, d->keep, d->err);
    if (status == PS_OK)
        status = run_pass(d, &shop, &search, &found);
    ps_shop_release(&shop);
    *ceiling = found.objective;
    return status;
}

static ps_status find_anchor(deep *d) {
    const ps_graph *graph = d->chain.graph;
    int busiest = d->chain.links[0].rank;
    double most = 0;
    for (int rank = 0; rank < d->ranks; rank++) {
        ps_ramps ramps;
        PS_TRY(ps_ramps_find(&ramps, &d->chain, rank, d->err));
        double bound = ps_ramps_bound(&ramps, graph->work[rank]);
        if (ps_chain_chunks(&d->chain, rank) > 0 && bound > most * (1 + 1e-10)) {
            most = bound;
            busiest = rank;
        }
    }
    d->anchor = busiest;
    int choices[] = {busiest, d->chain.links[0].rank, d->ranks - 1};
    for (int i = 0; i < PS_COUNT(choices); i++) {
        if ((i > 0 && choices[i] == choices[0]) || (i > 1 && choices[i] == choices[1]))
            continue;
        double before = d->verdict->bound;
        ps_findings found;
        keep_all(d, PS_KEEP_DELAY);
        d->keep[choices[i]] = PS_KEEP_WHOLE;
        PS_TRY(solve(d, i == 0 ? 0.3 : 0.03, 0.6, &found));
        if (d->verdict->bound > before)
            d->anchor = choices[i];
    }
    return PS_OK;
}

static ps_status grow_block(deep *d) {
    for (int size = 2; size < d->ranks; size += (size + 2) / 3) {
        int first = ps_imax(0, ps_imin(d->anchor - (size - 1) / 2, d->ranks - size));
        for (int rank = 0; rank < d->ranks; rank++)
            d->keep[rank] = rank >= first && rank < first + size ? PS_KEEP_WHOLE : PS_KEEP_DELAY;
        ps_findings found;
        PS_TRY(solve(d, 0.01, 0.03, &found));
    }
    return PS_OK;
}

static ps_status all_chains(deep *d) {
    keep_all(d, PS_KEEP_CHAIN);
    d->keep[d->anchor] = PS_KEEP_WHOLE;
    ps_findings found;
    return solve(d, 0.08, 0.6, &found);
}

static ps_status add_partners(deep *d) {
    keep_all(d, PS_KEEP_DELAY);
    d->keep[d->anchor] = PS_KEEP_WHOLE;
    ps_findings found = {.complete = true};
    while (found.complete) {
        int best = -1, step = (d->ranks + MAX_PARTNERS) / (MAX_PARTNERS + 1);
        double highest = 0;
        for (int rank = 0; rank < d->ranks; rank += step) {
            if (d->keep[rank] != PS_KEEP_DELAY)
                continue;
            double ceiling;
            d->keep[rank] = PS_KEEP_CHAIN;
            PS_TRY(preview(d, &ceiling));
            d->keep[rank] = PS_KEEP_DELAY;
            if (ceiling > highest) {
                highest = ceiling;
                best = rank;
            }
        }
        if (best < 0)
            break;
        d->keep[best] = PS_KEEP_CHAIN;
        PS_TRY(solve(d, 1, 1, &found));
    }
    return PS_OK;
}

static ps_status search_relaxations(deep *d) {
    d->keep = PS_ARENA_NEW(&d->chain.arena, ps_keep, d->ranks);
    PS_TRY(ps_windows_init(&d->windows, &d->chain, &d->chain.arena, d->err));
    PS_TRY(ps_ramps_narrow(&d->windows, &d->chain, d->err));
    PS_TRY(find_anchor(d));
    PS_TRY(grow_block(d));
    PS_TRY(all_chains(d));
    return add_partners(d);
}

ps_status ps_bound_deep(const ps_challenge *challenge, ps_verdict *verdict, ps_error *err) {
    const ps_graph *graph = challenge->graph;
    PS_TRY(ps_bound_quick(challenge, verdict, err));
    deep d = {.challenge = challenge, .verdict = verdict, .ranks = graph->ranks, .err = err};
    ps_status status = ps_chain_init(&d.chain, graph, err);
    if (status == PS_OK && !finished(&d)) {
        if (ps_shop_accepts(&d.chain) && d.chain.count <= MAX_WINDOWS / graph->microbatches)
            status = search_relaxations(&d);
        else
            snprintf(verdict->note, sizeof verdict->note, "too many actions for the deep bounds");
    }
    ps_chain_release(&d.chain);
    return status;
}
