#include "solver/ilp/formulation.h"

#include <math.h>

/* In program units, where the horizon is 100 to 1000. */
#define INSTANT 1e-2 /* a task this short might slip through a back end's tolerances */
#define MARGIN 1e-8  /* widens windows, so that rounding never empties one */
#define NEGLIGIBLE 1e-5
#define SMALLEST_BIG_M 1.0
/* Memory figures that differ by a hair make GLPK circle, or miss solutions. */
#define MEMORY_GRID 16384

#define NAME(f, task) ps_action_format((f)->orders->tasks->items[task].action).text

static double duration(const ps_formulation *f, int task) {
    return f->orders->tasks->items[task].duration / f->unit;
}

static double reach(const ps_formulation *f, ps_side side, int task) {
    return f->orders->reach[side][task] / f->unit;
}

static double latest_end(const ps_formulation *f, int task) {
    return f->orders->horizon / f->unit - reach(f, PS_LATER, task) + MARGIN;
}

typedef struct {
    int first, end;
} range;

/* The tasks of the rank that runs this one. */
static range peers(const ps_formulation *f, int task) {
    const ps_tasks *tasks = f->orders->tasks;
    int rank = tasks->items[task].rank;
    return (range){tasks->first[rank], tasks->first[rank + 1]};
}

ps_literal ps_formulation_precedes(const ps_formulation *f, int first, int second) {
    if (!ps_orders_open(f->orders, first, second))
        return ps_literal_constant(ps_orders_known(f->orders, PS_LATER, first, second));
    if (first < second)
        return (ps_literal){f->pair[first][second - first], false};
    return (ps_literal){f->pair[second][first - second], true};
}

static void add_precedes(ps_formulation *f, int first, int second, double factor) {
    ps_milp_add_literal(&f->milp, ps_formulation_precedes(f, first, second), factor);
}

static void add_columns(ps_formulation *f, int task) {
    const ps_tasks *tasks = f->orders->tasks;
    double earliest = reach(f, PS_EARLIER, task);
    double latest = ps_max(earliest, latest_end(f, task) - duration(f, task));
    f->start[task] = ps_milp_continuous(&f->milp, earliest, latest, "start_%s", NAME(f, task));
    f->fused[task] = f->turn[task] = PS_NO_COLUMN;
    if (tasks->items[task].partner != PS_NO_TASK)
        f->fused[task] = ps_milp_binary(&f->milp, "fused_%s", NAME(f, task));
    if (duration(f, task) < INSTANT)
        f->turn[task] = ps_milp_continuous(&f->milp, 0, tasks->count, "turn_%s", NAME(f, task));
    for (int other = task + 1; other < peers(f, task).end; other++)
        if (ps_orders_open(f->orders, task, other))
            f->pair[task][other - task] =
                ps_milp_binary(&f->milp, "order_%s_%s", NAME(f, task), NAME(f, other));
}

/* Start times cannot rule out a cycle of tasks that take no time, so these also take turns. */
static void require_turns(ps_formulation *f, int first, int second, ps_literal condition,
                          const char *kind) {
    if (f->turn[first] == PS_NO_COLUMN || f->turn[second] == PS_NO_COLUMN)
        return;
    ps_milp_add(&f->milp, f->turn[second], 1);
    ps_milp_add(&f->milp, f->turn[first], -1);
    ps_milp_add_literal(&f->milp, ps_literal_not(condition), f->orders->tasks->count + 1);
    ps_milp_require(&f->milp, PS_AT_LEAST, 1, "%s_turn_%s_%s", kind, NAME(f, first),
                    NAME(f, second));
}

/* If the condition holds, `second` starts at least `delay` after `first` ends. */
static void require_wait(ps_formulation *f, int first, int second, double delay,
                         ps_literal condition, const char *kind) {
    double big_m = ps_max(latest_end(f, first) - reach(f, PS_EARLIER, second), SMALLEST_BIG_M);
    ps_milp_add(&f->milp, f->start[second], 1);
    ps_milp_add(&f->milp, f->start[first], -1);
    ps_milp_add_literal(&f->milp, ps_literal_not(condition), big_m);
    ps_milp_require(&f->milp, PS_AT_LEAST, duration(f, first) + delay, "%s_%s_%s", kind,
                    NAME(f, first), NAME(f, second));
    require_turns(f, first, second, condition, kind);
}

/* Precedence. An arc within a rank is left to require_sequence, unless fusion delays it. */
static void require_inputs(ps_formulation *f, int task) {
    const ps_tasks *tasks = f->orders->tasks;
    const ps_arcs *inputs = &tasks->arcs[PS_EARLIER][task];
    for (int at = 0; at < inputs->count; at++) {
        const ps_arc *arc = &inputs->items[at];
        const ps_task *source = &tasks->items[arc->from];
        if (arc->gradient && duration(f, source->partner) > NEGLIGIBLE)
            ps_milp_add(&f->milp, f->fused[arc->from], -duration(f, source->partner));
        else if (source->rank == tasks->items[task].rank)
            continue;
        require_wait(f, arc->from, task, arc->delay / f->unit, ps_literal_constant(true), "input");
    }
}

/* Whether `second` is known to follow `first` with no task of their rank known to be between. */
static bool follows_directly(const ps_formulation *f, int first, int second) {
    if (!ps_orders_known(f->orders, PS_LATER, first, second))
        return false;
    range rank = peers(f, first);
    for (int at = rank.first; at < rank.end; at++)
        if (ps_orders_known(f->orders, PS_LATER, first, at) &&
            ps_orders_known(f->orders, PS_EARLIER, second, at))
            return false;
    return true;
}

/* Whatever precedes a task precedes its successor. Times imply it, but relaxed ones do not. */
static void require_chain(ps_formulation *f, int first, int second) {
    range rank = peers(f, first);
    for (int other = rank.first; other < rank.end; other++) {
        if (!ps_orders_open(f->orders, other, first) || !ps_orders_open(f->orders, other, second))
            continue;
        add_precedes(f, other, second, 1);
        add_precedes(f, other, first, -1);
        ps_milp_require(&f->milp, PS_AT_LEAST, 0, "chain_%s_%s_%s", NAME(f, other), NAME(f, first),
                        NAME(f, second));
    }
}

/* One action at a time. */
static void require_sequence(ps_formulation *f, int task) {
    range rank = peers(f, task);
    for (int other = rank.first; other < rank.end; other++) {
        bool direct = follows_directly(f, task, other);
        if (direct || ps_orders_open(f->orders, task, other))
            require_wait(f, task, other, 0, ps_formulation_precedes(f, task, other), "rank");
        if (direct)
            require_chain(f, task, other);
    }
}

/* What a microbatch holds after a task, as a share of the cap. On a grid it is rounded down. */
static double share_held(const ps_formulation *f, int task) {
    const ps_task *item = &f->orders->tasks->items[task];
    if (item->held <= 0)
        return 0;
    double cap = f->orders->tasks->cap[item->rank];
    double share = item->held >= 2 * cap ? 2 : item->held / cap;
    if (!f->coarse)
        return share;
    return floor(share * (1 + PS_MEMORY_TOLERANCE) * MEMORY_GRID) / MEMORY_GRID;
}

static double share_taken(const ps_formulation *f, int task) {
    bool first = f->orders->tasks->items[task].action.kind == PS_F;
    return share_held(f, task) - (first ? 0 : share_held(f, task - 1));
}

/* Activation memory, after a task that takes some. */
static void require_memory(ps_formulation *f, int task) {
    const ps_tasks *tasks = f->orders->tasks;
    if (tasks->items[task].memory <= 0 || isinf(tasks->cap[tasks->items[task].rank]))
        return;
    range rank = peers(f, task);
    for (int other = rank.first; other < rank.end; other++)
        add_precedes(f, other, task, share_taken(f, other));
    if (f->fused[task] != PS_NO_COLUMN)
        ps_milp_add(&f->milp, f->fused[task], -share_taken(f, task));
    ps_milp_require(&f->milp, PS_AT_MOST, 1 - share_taken(f, task), "memory_%s", NAME(f, task));
}

/* Nothing comes between a fused I and its W. A W that is not fused follows its stage's earlier
 * ones. */
static void require_fusion(ps_formulation *f, int task) {
    const ps_task *items = f->orders->tasks->items;
    int partner = items[task].partner;
    range rank = peers(f, task);
    for (int other = rank.first; other < rank.end; other++) {
        if (other == task || other == partner ||
            ps_orders_known(f->orders, PS_EARLIER, task, other) ||
            ps_orders_known(f->orders, PS_LATER, partner, other))
            continue;
        add_precedes(f, other, partner, 1);
        add_precedes(f, other, task, -1);
        ps_milp_add(&f->milp, f->fused[task], 1);
        ps_milp_require(&f->milp, PS_AT_MOST, 1, "whole_%s_%s", NAME(f, task), NAME(f, other));
    }
    ps_action earlier = items[partner].action;
    while (earlier.microbatch-- > 0) {
        int other = ps_tasks_find(f->orders->tasks, earlier);
        add_precedes(f, other, partner, 1);
        ps_milp_add(&f->milp, f->fused[task], 1);
        ps_milp_require(&f->milp, PS_AT_LEAST, 1, "ascend_%s_%s", NAME(f, other), NAME(f, partner));
    }
}

/* The moment from which to count the work on one side of a task: no later than the reach of any
 * task whose side is open, and such that the work known to lie beyond it carries furthest. */
static double best_threshold(const ps_formulation *f, ps_side side, int task) {
    range rank = peers(f, task);
    double limit = reach(f, side, task);
    for (int other = rank.first; other < rank.end; other++)
        if (ps_orders_open(f->orders, task, other))
            limit = ps_min(limit, reach(f, side, other));
    double best = limit, furthest = -INFINITY;
    for (int candidate = rank.first; candidate < rank.end; candidate++) {
        double threshold = reach(f, side, candidate), end = threshold;
        if (threshold > limit)
            continue;
        for (int other = rank.first; other < rank.end; other++)
            if (ps_orders_known(f->orders, side, task, other) && reach(f, side, other) >= threshold)
                end += duration(f, other);
        if (end > furthest) {
            furthest = end;
            best = threshold;
        }
    }
    return best;
}

/* Adds the time on one side of a task: its start, or the objective less its end. */
static void add_room(ps_formulation *f, ps_side side, int task) {
    ps_milp_add(&f->milp, f->start[task], side == PS_EARLIER ? 1 : -1);
    if (side == PS_LATER) {
        ps_milp_add(&f->milp, f->value, 1);
        ps_milp_add_literal(&f->milp, ps_literal_constant(true), -duration(f, task));
    }
}

/* That time holds the work that is ordered there. These rows carry the relaxation, since a big-M
 * row says almost nothing at a fractional order. */
static void require_room_for_work(ps_formulation *f, ps_side side, int task) {
    double threshold = best_threshold(f, side, task);
    range rank = peers(f, task);
    add_room(f, side, task);
    for (int other = rank.first; other < rank.end; other++) {
        if (reach(f, side, other) < threshold || duration(f, other) < INSTANT)
            continue;
        if (side == PS_EARLIER)
            add_precedes(f, other, task, -duration(f, other));
        else
            add_precedes(f, task, other, -duration(f, other));
    }
    ps_milp_require(&f->milp, PS_AT_LEAST, threshold, "work_%s_%s",
                    side == PS_EARLIER ? "before" : "after", NAME(f, task));
}

static void add_rows(ps_formulation *f, int task) {
    require_inputs(f, task);
    require_sequence(f, task);
    require_memory(f, task);
    if (f->fused[task] != PS_NO_COLUMN)
        require_fusion(f, task);
    add_room(f, PS_LATER, task);
    ps_milp_require(&f->milp, PS_AT_LEAST, reach(f, PS_LATER, task), "tail_%s", NAME(f, task));
    require_room_for_work(f, PS_EARLIER, task);
    require_room_for_work(f, PS_LATER, task);
}

ps_status ps_formulation_build(ps_formulation *f, const ps_orders *orders, double lower,
                               bool coarse, ps_error *err) {
    int count = orders->tasks->count;
    *f = (ps_formulation){.orders = orders, .coarse = coarse};
    f->unit = orders->horizon > 1e-290 ? pow(10, floor(log10(orders->horizon)) - 2) : 1;
    f->start = PS_ARENA_NEW(&f->arena, int, count);
    f->fused = PS_ARENA_NEW(&f->arena, int, count);
    f->turn = PS_ARENA_NEW(&f->arena, int, count);
    f->pair = PS_ARENA_NEW(&f->arena, int *, count);
    for (int task = 0; task < count && !f->arena.failed; task++)
        f->pair[task] = PS_ARENA_NEW(&f->arena, int, peers(f, task).end - task);
    if (f->arena.failed)
        return PS_FAIL_NOMEM(err);

    double least = ps_min(ps_max(lower, orders->bound), orders->horizon);
    f->value = ps_milp_continuous(&f->milp, least / f->unit, orders->horizon / f->unit + MARGIN,
                                  "%s", ps_objective_name(orders->tasks->graph->objective));
    for (int task = 0; task < count; task++)
        add_columns(f, task);
    for (int task = 0; task < count; task++)
        add_rows(f, task);
    return ps_milp_ready(&f->milp, err);
}

void ps_formulation_release(ps_formulation *f) {
    ps_milp_release(&f->milp);
    ps_arena_free(&f->arena);
}

static bool overflows(const ps_formulation *f, int task, const double *values) {
    const ps_tasks *tasks = f->orders->tasks;
    const ps_task *item = &tasks->items[task];
    if (item->memory <= 0 || ps_literal_holds((ps_literal){f->fused[task], false}, values))
        return false;
    double held = item->memory;
    range rank = peers(f, task);
    for (int other = rank.first; other < rank.end; other++)
        if (ps_literal_holds(ps_formulation_precedes(f, other, task), values))
            held += tasks->items[other].memory;
    return !ps_memory_fits(held, tasks->cap[item->rank]);
}

/* To fit, the task must be fused, or something that took memory before it must come after it, or
 * something that frees memory after it must come before it. */
static void require_relief(ps_formulation *f, int task, const double *values) {
    range rank = peers(f, task);
    for (int other = rank.first; other < rank.end; other++) {
        ps_literal before = ps_formulation_precedes(f, other, task);
        double memory = f->orders->tasks->items[other].memory;
        if (memory > 0 && ps_literal_holds(before, values))
            ps_milp_add_literal(&f->milp, ps_literal_not(before), 1);
        if (memory < 0 && !ps_literal_holds(before, values))
            ps_milp_add_literal(&f->milp, before, 1);
    }
    ps_milp_add_literal(&f->milp, (ps_literal){f->fused[task], false}, 1);
    ps_milp_require(&f->milp, PS_AT_LEAST, 1, "relief_%d", f->milp.row_count);
}

bool ps_formulation_refute(ps_formulation *f, const double *values) {
    bool refuted = false;
    for (int task = 0; task < f->orders->tasks->count; task++) {
        if (overflows(f, task, values)) {
            require_relief(f, task, values);
            refuted = true;
        }
    }
    return refuted;
}
