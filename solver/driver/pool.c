#include "solver/driver/pool.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

ps_candidate *ps_candidate_new(ps_replay *replay, int layout, const char *method) {
    ps_schedule *schedule = replay ? ps_replay_schedule(replay) : NULL;
    ps_candidate *candidate = schedule ? PS_NEW(ps_candidate, 1) : NULL;
    if (candidate) {
        double value = ps_figures_value(replay->figures, replay->graph->objective);
        *candidate = (ps_candidate){schedule, replay->figures, value, layout, .holders = 1};
        snprintf(candidate->method, sizeof candidate->method, "%s", method);
    } else {
        ps_schedule_free(schedule);
    }
    ps_replay_free(replay);
    return candidate;
}

ps_candidate *ps_candidate_hold(ps_candidate *candidate) {
    if (candidate)
        candidate->holders++;
    return candidate;
}

void ps_candidate_drop(ps_candidate *candidate) {
    if (!candidate || --candidate->holders > 0)
        return;
    ps_schedule_free(candidate->schedule);
    free(candidate);
}

void ps_candidate_set(ps_candidate **holder, ps_candidate *candidate) {
    ps_candidate *old = *holder;
    *holder = ps_candidate_hold(candidate);
    ps_candidate_drop(old);
}

static void promote(ps_pool *pool, int at) {
    ps_lineage moving = pool->lineages[at];
    for (; at > 0 && moving.head->value < pool->lineages[at - 1].head->value * (1 - 1e-12); at--)
        pool->lineages[at] = pool->lineages[at - 1];
    pool->lineages[at] = moving;
}

void ps_pool_admit(ps_pool *pool, ps_candidate *candidate) {
    for (int i = 0; i < pool->count; i++) {
        const ps_candidate *head = pool->lineages[i].head;
        if (head->layout == candidate->layout &&
            fabs(head->value - candidate->value) <= 1e-12 * head->value)
            return;
    }
    if (pool->count >= pool->capacity) {
        if (pool->lineages[pool->count - 1].head->value <= candidate->value)
            return;
        ps_candidate_drop(pool->lineages[--pool->count].head);
    }
    pool->lineages[pool->count] = (ps_lineage){ps_candidate_hold(candidate), ++pool->ids, 0, 0};
    promote(pool, pool->count++);
}

ps_lineage *ps_pool_find(ps_pool *pool, int id) {
    for (int i = 0; i < pool->count; i++)
        if (pool->lineages[i].id == id)
            return &pool->lineages[i];
    return NULL;
}

void ps_pool_advance(ps_pool *pool, ps_lineage *lineage, ps_candidate *head) {
    ps_candidate_set(&lineage->head, head);
    promote(pool, (int)(lineage - pool->lineages));
}

ps_lineage *ps_pool_next(ps_pool *pool, int among) {
    ps_lineage *next = &pool->lineages[0];
    for (int i = 1; i < ps_imin(among, pool->count); i++)
        if (pool->lineages[i].last_turn < next->last_turn)
            next = &pool->lineages[i];
    next->last_turn = ++pool->turns;
    return next;
}

void ps_pool_drop(ps_pool *pool, int layout) {
    int kept = 0;
    for (int i = 0; i < pool->count; i++) {
        if (layout < 0 || pool->lineages[i].head->layout == layout)
            ps_candidate_drop(pool->lineages[i].head);
        else
            pool->lineages[kept++] = pool->lineages[i];
    }
    pool->count = kept;
}
