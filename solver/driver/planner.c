#include "solver/driver/planner.h"

#include <math.h>

#include "model/threads.h"
#include "solver/bounds.h"
#include "solver/exact.h"
#include "solver/ilp.h"

#define DEFAULT_LAG 8
#define TICKS_PER_CORE_SECOND 1e9
#define TICKS_PER_START 400       /* per action: building one schedule, quenching it, judging it */
#define ACTIONS_IN_MEMORY 2000000 /* threads and the pool shrink to keep about this many */

/* Each prover gets a small slice early, which settles easy cases at once, and larger ones as the
 * schedule that it has to beat gets better. */
static const struct proof_slot {
    double when, share; /* of the round's budget; `when` counts from the end of building */
    unsigned technique;
} proof_slots[] = {
    {-1, 0.0005, PS_USE_EXACT},       {-1, 0.0005, PS_USE_DEEP_BOUNDS}, {0.03, 0.01, PS_USE_EXACT},
    {0.03, 0.01, PS_USE_DEEP_BOUNDS}, {0.45, 0.12, PS_USE_DEEP_BOUNDS}, {0.45, 0.12, PS_USE_EXACT},
    {0.7, 0.04, PS_USE_ILP},
};

static bool uses(const ps_planner *planner, unsigned technique) {
    static const unsigned starts = PS_USE_NAMED | PS_USE_GREEDY | PS_USE_BLOCKS;
    static const unsigned of_method[] = {[PS_METHOD_AUTO] = ~0U,
                                         [PS_METHOD_GREEDY] = starts,
                                         [PS_METHOD_SEARCH] =
                                             starts | PS_USE_CYCLES | PS_USE_ANNEAL,
                                         [PS_METHOD_ILP] = starts | PS_USE_ILP};
    const ps_options *options = planner->state->options;
    return of_method[options->method] & ~options->without & technique;
}

static bool has_time_limit(const ps_planner *planner) {
    return planner->state->options->time_limit > 0;
}

static void start_round(ps_planner *planner, double ticks) {
    planner->origin = planner->state->spent;
    planner->budget = (int64_t)ps_min(ticks, 1e17);
    planner->proofs = 0;
    double starts = (double)planner->budget / planner->actions / TICKS_PER_START;
    /* Without annealing to follow, a few dozen runs find what there is to find. */
    double runs =
        uses(planner, PS_USE_ANNEAL) ? ps_min(0.15 * starts, 3000) : ps_min(0.15 * starts, 60);
    planner->building = (int64_t)(runs * planner->actions * TICKS_PER_START);
    double lineages = ps_min(starts / 30, (double)ACTIONS_IN_MEMORY / planner->actions);
    ps_pool *pool = &planner->state->pool;
    pool->capacity = ps_imax(pool->capacity, (int)ps_max(1, ps_min(lineages, PS_MAX_LINEAGES)));
}

void ps_planner_init(ps_planner *planner, ps_solve_state *state) {
    const ps_options *options = state->options;
    *planner = (ps_planner){.state = state, .random = ps_random_stream((uint64_t)options->seed, 0)};
    for (int i = 0; i < state->front_count; i++)
        planner->actions = ps_imax(planner->actions, state->fronts[i].chain->actions);
    int cores = ps_thread_count(0), threads = ps_thread_count(options->threads);
    int fitting = ps_imax(1, ACTIONS_IN_MEMORY / planner->actions);
    double ticks = options->effort * PS_TICKS_PER_EFFORT;
    /* The lag shapes the search, so under a work budget it must not depend on the threads. */
    planner->lag = (int)ps_min(4 * DEFAULT_LAG, DEFAULT_LAG * ps_max(1, sqrt(options->effort)));
    if (has_time_limit(planner)) {
        planner->lag = ps_imax(DEFAULT_LAG, 2 * ps_imin(threads, cores));
        /* A first round that fits the limit even on a slower machine. */
        ticks = 0.6 * options->time_limit * TICKS_PER_CORE_SECOND *
                ps_imin(ps_imin(threads, cores), fitting);
    }
    planner->lag = ps_imin(planner->lag, 2 * fitting);
    planner->threads = ps_imin(ps_imin(threads, planner->lag), fitting);
    start_round(planner, ticks);
}

static int64_t spent_in_round(const ps_planner *planner) {
    return planner->state->spent - planner->origin;
}

/* From 0 at the end of building to 1 at the end of the round. */
static double annealing_progress(const ps_planner *planner) {
    return (double)(spent_in_round(planner) - planner->building) /
           (double)(planner->budget - planner->building + 1);
}

/* Tasks start small, so that an early proof or target is not kept waiting. */
static int64_t task_ticks(const ps_planner *planner) {
    double ticks = ps_min((double)planner->budget / 200, (double)planner->state->spent / 16);
    return (int64_t)ps_max(ticks, (double)planner->actions * TICKS_PER_START);
}

static ps_task *new_task(ps_planner *planner, ps_task_kind kind, const char *method, int layout,
                         int64_t ticks) {
    ps_solve_state *state = planner->state;
    ps_task *task = PS_NEW(ps_task, 1);
    if (!task) {
        ps_error_set(&state->error, PS_ERR_NOMEM, NULL, "out of memory");
        return NULL;
    }
    *task = (ps_task){kind,
                      method,
                      state->fronts[layout].chain,
                      layout,
                      ticks,
                      .best = ps_candidate_hold(state->best),
                      .lower = state->fronts[layout].lower,
                      .others_lower = INFINITY};
    task->budget.random =
        ps_random_stream((uint64_t)state->options->seed, (uint64_t)++planner->planned);
    task->budget.goal = ps_state_goal(state);
    for (int other = 0; other < state->front_count; other++)
        if (other != layout)
            task->others_lower = ps_min(task->others_lower, state->fronts[other].lower);
    state->spent += ticks < INT64_MAX ? ticks : 0;
    state->unmerged++;
    return task;
}

static ps_task *recipe_task(ps_planner *planner, int layout, ps_recipe recipe, int64_t ticks) {
    bool block = recipe.preference == PS_FOLLOW_BLOCK;
    if (!uses(planner, block ? PS_USE_BLOCKS : PS_USE_GREEDY))
        return NULL;
    ps_task *task = new_task(planner, PS_TASK_RECIPE, block ? "blocks" : "greedy", layout, ticks);
    if (task)
        task->recipe = recipe;
    return task;
}

static ps_task *named_task(ps_planner *planner, int layout, const ps_named *named) {
    const ps_solve_state *state = planner->state;
    ps_layout its_layout;
    if (!uses(planner, PS_USE_NAMED) ||
        (named->splits_backward && !state->workload->split_backward) ||
        ps_named_layout(named, state->workload, &its_layout, NULL) != PS_OK)
        return NULL;
    bool matches = ps_layout_equal(&its_layout, &state->fronts[layout].graph->layout);
    ps_layout_release(&its_layout);
    int64_t ticks = (int64_t)planner->actions * TICKS_PER_START;
    ps_task *task = matches ? new_task(planner, PS_TASK_NAMED, named->name, layout, ticks) : NULL;
    if (task)
        task->named = named;
    return task;
}

/* The first standard recipe, then the named schedules, then the other recipes, and last the named
 * schedules that search for themselves, as they take the longest. */
static ps_task *opening(ps_planner *planner, int layout, int index) {
    int named_count = ps_named_count(), recipe = index > 0 ? index - named_count : 0;
    if (index == 0 || (recipe > 0 && recipe < PS_STANDARD_RECIPES))
        return recipe_task(planner, layout, ps_recipe_standard(recipe), 0);
    bool late = recipe > 0;
    const ps_named *named = ps_named_at(late ? recipe - PS_STANDARD_RECIPES : index - 1);
    return named->reads_cap == late ? named_task(planner, layout, named) : NULL;
}

/* Every layout gets these whatever the effort. */
static ps_task *next_opening(ps_planner *planner) {
    int per_layout = PS_STANDARD_RECIPES + 2 * ps_named_count();
    ps_task *task = NULL;
    while (!task && planner->openings < per_layout * planner->state->front_count) {
        int layout = planner->openings / per_layout, index = planner->openings++ % per_layout;
        if (ps_state_is_open(planner->state, layout))
            task = opening(planner, layout, index);
    }
    return task;
}

/* The better of two draws, so that the layouts that lead get the most work. */
static int draw_open_layout(ps_planner *planner) {
    const ps_solve_state *state = planner->state;
    int open[PS_MAX_LAYOUTS] = {0}, count = 0;
    for (int layout = 0; layout < state->front_count; layout++)
        if (ps_state_is_open(state, layout))
            open[count++] = layout;
    int a = open[ps_random_below(&planner->random, count)];
    int b = open[ps_random_below(&planner->random, count)];
    const ps_candidate *first = state->fronts[a].best, *second = state->fronts[b].best;
    return first && (!second || second->value < first->value) ? b : a;
}

/* A steady state matters when it lasts, and can be improved when memory leaves it idle. */
static bool wants_cycles(const ps_planner *planner, const ps_front *front) {
    const ps_graph *graph = front->graph;
    return uses(planner, PS_USE_CYCLES) && !graph->multimodal && front->best &&
           front->chain->pressure > 0.7 &&
           graph->microbatches >= 2 * ps_min(front->chain->depth, 2 * front->chain->capacity) &&
           front->best->value > 1.005 * front->lower;
}

static ps_task *next_build(ps_planner *planner) {
    if (spent_in_round(planner) >= planner->building ||
        !uses(planner, PS_USE_GREEDY | PS_USE_BLOCKS))
        return NULL;
    int layout = draw_open_layout(planner), turn = planner->builds++;
    const ps_front *front = &planner->state->fronts[layout];
    int64_t ticks = task_ticks(planner);
    if (ticks > planner->building / 48)
        ticks = planner->building / 48 + 1;
    if (turn % 2 == 1 && wants_cycles(planner, front))
        return new_task(planner, PS_TASK_CYCLE, "cycle", layout, 2 * ticks);
    bool block = !uses(planner, PS_USE_GREEDY) || (uses(planner, PS_USE_BLOCKS) && turn % 3 == 1);
    /* A task too short to climb far from a random recipe does better to carry on from the best. */
    double runs = (double)ticks / front->chain->actions / TICKS_PER_START;
    bool resume = front->recipe_values[block] < INFINITY &&
                  ps_random_unit(&planner->random) < (runs < 8 ? 0.8 : 0.3);
    ps_recipe recipe = resume
                           ? ps_recipe_vary(front->chain, front->recipes[block], &planner->random)
                           : ps_recipe_random(front->chain, block, &planner->random);
    int64_t least = (int64_t)front->chain->actions * TICKS_PER_START / 2;
    return recipe_task(planner, layout, recipe, ticks > least ? ticks : least);
}

static ps_task *proof_task(ps_planner *planner, int layout, unsigned technique, int64_t ticks) {
    const char *method = technique == PS_USE_ILP ? "ilp" : "exact";
    ps_task *task = new_task(planner, PS_TASK_PROVE, method, layout, ticks);
    if (!task)
        return NULL;
    task->parent = ps_candidate_hold(planner->state->fronts[layout].best);
    task->prover = technique == PS_USE_ILP     ? ps_ilp_prove
                   : technique == PS_USE_EXACT ? ps_exact_prove
                                               : ps_bound_deep;
    return task;
}

static ps_task *next_proof(ps_planner *planner) {
    const ps_solve_state *state = planner->state;
    int fronts = state->front_count, open = 0;
    for (int layout = 0; layout < fronts; layout++)
        open += ps_state_is_open(state, layout);
    while (state->best && open > 0 && planner->proofs < PS_COUNT(proof_slots) * fronts) {
        const struct proof_slot *slot = &proof_slots[planner->proofs / fronts];
        if (uses(planner, PS_USE_ANNEAL) && slot->when >= 0 &&
            annealing_progress(planner) < slot->when)
            break;
        int layout = planner->proofs++ % fronts;
        int64_t ticks = (int64_t)(slot->share * (double)planner->budget) / open;
        if (ticks > 0 && uses(planner, slot->technique) && ps_state_is_open(state, layout) &&
            (slot->technique != PS_USE_ILP || ps_ilp_is_promising(state->fronts[layout].graph)))
            return proof_task(planner, layout, slot->technique, ticks);
    }
    return NULL;
}

/* --method ilp: GLPK gets each open layout in turn, with the best start that building found. */
static ps_task *next_program(ps_planner *planner) {
    const ps_solve_state *state = planner->state;
    while (state->unmerged == 0 && state->best && uses(planner, PS_USE_ILP) &&
           planner->proofs < state->front_count) {
        int layout = planner->proofs++;
        int64_t ticks = planner->budget / 2 / state->front_count;
        if (ps_state_is_open(state, layout))
            return proof_task(planner, layout, PS_USE_ILP,
                              has_time_limit(planner) ? INT64_MAX : ticks);
    }
    return NULL;
}

/* Successive halving: the field narrows from the whole pool to its leaders. When there are fewer
 * lineages than tasks side by side, those on one lineage take different parts of it. */
static ps_task *next_improvement(ps_planner *planner) {
    ps_pool *pool = &planner->state->pool;
    double progress = annealing_progress(planner);
    if (progress >= 1 || pool->count == 0 || !uses(planner, PS_USE_ANNEAL))
        return NULL;
    double last = ps_max(1, pool->capacity / 16.0);
    double field = pool->capacity * pow(last / pool->capacity, ps_min(1, progress / 0.8));
    int among = ps_imin(pool->count, (int)(field + 0.5));
    ps_lineage *lineage = ps_pool_next(pool, among);
    ps_task *task =
        new_task(planner, PS_TASK_IMPROVE, "anneal", lineage->head->layout, task_ticks(planner));
    if (!task)
        return NULL;
    task->parent = ps_candidate_hold(lineage->head);
    task->lineage = lineage->id;
    task->to = 1;
    int sharing = (planner->lag + among - 1) / among;
    if (sharing > 1) {
        double width = (0.7 + 0.3 * ps_random_unit(&planner->random)) / sharing;
        task->from = lineage->cursor;
        task->to = task->from + 1.3 * width >= 1 ? 1 : task->from + width;
        lineage->cursor = task->to < 1 ? task->to : 0;
    }
    return task;
}

static ps_task *next_task(ps_planner *planner) {
    ps_task *task = next_opening(planner);
    if (task)
        return task;
    if (planner->state->options->method == PS_METHOD_ILP)
        return (task = next_build(planner)) ? task : next_program(planner);
    if ((task = next_proof(planner)) || (task = next_build(planner)))
        return task;
    return next_improvement(planner);
}

ps_task *ps_planner_plan(ps_planner *planner, int *lag) {
    if (ps_state_settled(planner->state))
        return NULL;
    if (has_time_limit(planner) && uses(planner, PS_USE_ANNEAL) && annealing_progress(planner) >= 1)
        start_round(planner, ps_max(1e6, (double)planner->budget));
    ps_task *task = next_task(planner);
    *lag = planner->lag;
    /* A long proof runs beside as many other tasks as it takes. */
    if (task && task->kind == PS_TASK_PROVE)
        *lag += (int)ps_min(100, 1.2 * (double)task->ticks / (double)task_ticks(planner));
    return task;
}

bool ps_planner_merge(ps_planner *planner, ps_task *task) {
    ps_solve_state *state = planner->state;
    state->spent += task->budget.spent - (task->ticks < INT64_MAX ? task->ticks : 0);
    state->unmerged--;
    ps_state_merge(state, task);
    ps_task_free(task);
    return !ps_state_settled(state);
}
