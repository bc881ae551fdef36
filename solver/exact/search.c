#include "solver/exact/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/exact/layer.h"
#include "solver/exact/trail.h"

#define LAYER_BYTES (32 << 20)
#define MAX_TRAIL (8 << 20)
#define CHILDREN 3 /* the room in a layer, per state of its width */
#define TICKS_PER_POLL 1000000

typedef struct {
    double bound, idle;
    int index;
} entry;

typedef struct {
    const ps_search *search;
    ps_states states;
    ps_layer layers[2], *current, *next;
    entry *entries; /* the states of `current` to expand */
    int entry_count;
    ps_trail trail;
    double cutoff;    /* states with this bound are dropped */
    double pruned;    /* the least bound dropped for reaching the cutoff */
    double abandoned; /* the least bound dropped for lack of width or ticks */
    int64_t ticks, next_poll;
    ps_arena arena;
} pass;

static int64_t ticks_spent(const pass *p) {
    return p->ticks + p->layers[0].ticks + p->layers[1].ticks;
}

static bool must_stop(pass *p) {
    int64_t spent = ticks_spent(p);
    if (spent < p->next_poll)
        return false;
    if (spent >= p->search->ticks || ps_control_stopped(p->search->control))
        return true;
    p->next_poll =
        p->search->ticks - spent < TICKS_PER_POLL ? p->search->ticks : spent + TICKS_PER_POLL;
    return false;
}

/* The bound cannot pass that of a state given up, so only a hunt for a schedule looks beyond it. */
static void abandon(pass *p, double bound) {
    p->abandoned = ps_min(p->abandoned, bound);
    if (p->search->aim == PS_AIM_BOUND)
        p->cutoff = ps_min(p->cutoff, bound);
}

static int by_promise(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->bound != b->bound)
        return a->bound < b->bound ? -1 : 1;
    if (a->idle != b->idle)
        return a->idle < b->idle ? -1 : 1;
    return a->index - b->index;
}

static void pick_entries(pass *p) {
    p->entry_count = 0;
    for (int i = 0; i < p->current->count; i++) {
        const ps_state *state = ps_layer_state(p->current, i);
        if (state->bound < p->cutoff)
            p->entries[p->entry_count++] = (entry){state->bound, state->idle, i};
        else
            p->pruned = ps_min(p->pruned, state->bound);
    }
    if (p->entry_count <= p->search->width)
        return;
    qsort(p->entries, (size_t)p->entry_count, sizeof *p->entries, by_promise);
    p->ticks += 120 * (int64_t)p->entry_count;
    p->entry_count = p->search->width;
    abandon(p, p->entries[p->entry_count].bound);
}

static void expand(pass *p, const ps_state *state) {
    int parent = p->search->aim == PS_AIM_SCHEDULE ? ps_trail_add(&p->trail, state) : -1;
    for (uint32_t options = state->options; options; options &= options - 1) {
        ps_state *child = ps_layer_draft(p->next);
        memcpy(child, state, p->states.size);
        child->parent = parent;
        ps_state_choose(&p->states, child, __builtin_ctz(options));
        ps_state_settle(&p->states, child, p->cutoff);
        p->ticks += p->states.ticks_per_step;
        if (child->bound >= p->cutoff)
            p->pruned = ps_min(p->pruned, child->bound);
        else if (!ps_layer_add_draft(p->next))
            abandon(p, child->bound);
    }
}

/* Makes one more decision in every state. False if the pass must stop. */
static bool advance(pass *p) {
    int children = 0;
    for (int i = 0; i < p->entry_count; i++)
        children += __builtin_popcount(ps_layer_state(p->current, p->entries[i].index)->options);
    ps_layer_clear(p->next, children);
    for (int i = 0; i < p->entry_count; i++) {
        if (must_stop(p))
            return false;
        if (p->entries[i].bound < p->cutoff)
            expand(p, ps_layer_state(p->current, p->entries[i].index));
    }
    ps_layer *done = p->current;
    p->current = p->next;
    p->next = done;
    pick_entries(p);
    return true;
}

static const entry *best_entry(const pass *p) {
    const entry *best = NULL;
    for (int i = 0; i < p->entry_count; i++)
        if (!best || by_promise(&p->entries[i], best) < 0)
            best = &p->entries[i];
    return best;
}

static ps_status run(pass *p, ps_findings *findings, ps_error *err) {
    const ps_search *search = p->search;
    ps_layer_clear(p->current, 1);
    ps_state_start(&p->states, ps_layer_draft(p->current));
    ps_layer_add_draft(p->current);
    pick_entries(p);
    int left = p->states.shop->decisions;
    while (left > 0 && p->entry_count > 0 && p->cutoff > search->lower && advance(p)) {
        findings->widest = ps_imax(findings->widest, p->entry_count);
        left--;
    }
    const entry *best = best_entry(p);
    if (best && left > 0)
        abandon(p, best->bound);
    double reached = ps_min(p->pruned, best ? best->bound : INFINITY);
    findings->bound = ps_min(reached, p->abandoned);
    findings->complete = isinf(p->abandoned) || (best && left == 0 && best->bound <= p->abandoned);
    findings->ticks = ticks_spent(p);
    findings->objective = best && left == 0 ? best->bound : INFINITY;
    if (!best || left > 0 || search->aim != PS_AIM_SCHEDULE)
        return PS_OK;
    return ps_trail_schedule(&p->trail, p->states.shop, ps_layer_state(p->current, best->index),
                             &findings->schedule, err);
}

/* A schedule that is faster at all is faster by a whole step of the lattice. */
static double cutoff_for(const ps_chain *chain, double upper) {
    double reachable = ps_lattice_ceil(chain->times, upper);
    return ps_min(upper * (1 - 1e-10), reachable - 0.5 * chain->times.step);
}

ps_status ps_search_run(const ps_shop *shop, const ps_search *search, ps_findings *findings,
                        ps_error *err) {
    *findings = (ps_findings){0};
    pass p = {.search = search,
              .cutoff = cutoff_for(shop->chain, search->upper),
              .pruned = INFINITY,
              .abandoned = INFINITY};
    p.current = &p.layers[0];
    p.next = &p.layers[1];
    int capacity = CHILDREN * search->width + 32;
    ps_states_init(&p.states, shop, &p.arena);
    p.entries = PS_ARENA_NEW(&p.arena, entry, capacity);
    ps_status status = p.arena.failed ? PS_FAIL_NOMEM(err) : PS_OK;
    for (int i = 0; i < 2 && status == PS_OK; i++)
        status = ps_layer_init(&p.layers[i], &p.states, capacity, err);
    if (status == PS_OK)
        status = run(&p, findings, err);
    ps_layer_release(&p.layers[0]);
    ps_layer_release(&p.layers[1]);
    ps_trail_release(&p.trail);
    ps_arena_free(&p.arena);
    return status;
}

int ps_search_next_width(const ps_shop *shop, const ps_search *last, const ps_findings *findings,
                         double growth) {
    if (ps_control_stopped(last->control))
        return 0;
    double affordable =
        0.8 * (double)(last->ticks - findings->ticks) / (double)(findings->ticks + 1);
    /* If there is only enough for one more pass, it takes all. */
    double width = last->width * (affordable < growth * 3 ? affordable : growth);
    width = ps_min(width, (double)LAYER_BYTES / CHILDREN / (double)ps_state_size(shop));
    if (last->aim == PS_AIM_SCHEDULE)
        width = ps_min(width, (double)MAX_TRAIL / shop->decisions);
    return width < 1.5 * last->width ? 0 : (int)width;
}
