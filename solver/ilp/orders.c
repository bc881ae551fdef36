#include "solver/ilp/orders.h"

#include <math.h>
#include <string.h>

/* Sums of times may differ by this share when they are added in another order. */
#define ROUNDING 1e-11

ps_status ps_orders_init(ps_orders *orders, const ps_tasks *tasks, double horizon, ps_error *err) {
    int count = tasks->count;
    *orders = (ps_orders){.tasks = tasks, .horizon = horizon};
    for (int side = 0; side < 2; side++) {
        orders->known[side] = PS_ARENA_NEW(&orders->arena, bool, count *count);
        orders->reach[side] = PS_ARENA_NEW(&orders->arena, double, count);
    }
    for (int at = 0; at < PS_COUNT(orders->scratch); at++)
        orders->scratch[at] = PS_ARENA_NEW(&orders->arena, int, count + 1);
    orders->earlier_count = PS_ARENA_NEW(&orders->arena, int, count);
    orders->fusion = PS_ARENA_NEW(&orders->arena, ps_fusion, count);
    if (orders->arena.failed)
        return PS_FAIL_NOMEM(err);
    for (int task = 0; task < count; task++) {
        const ps_arcs *inputs = &tasks->arcs[PS_EARLIER][task];
        for (int at = 0; at < inputs->count; at++)
            ps_orders_put(orders, inputs->items[at].from, task);
    }
    return PS_OK;
}

void ps_orders_release(ps_orders *orders) {
    ps_arena_free(&orders->arena);
}

void ps_orders_copy(ps_orders *orders, const ps_orders *source) {
    size_t count = (size_t)source->tasks->count;
    for (int side = 0; side < 2; side++) {
        memcpy(orders->known[side], source->known[side], count * count * sizeof(bool));
        memcpy(orders->reach[side], source->reach[side], count * sizeof(double));
    }
    memcpy(orders->earlier_count, source->earlier_count, count * sizeof(int));
    memcpy(orders->fusion, source->fusion, count * sizeof(ps_fusion));
    orders->horizon = source->horizon;
    orders->bound = source->bound;
    orders->ticks += (int64_t)(count * count / 8);
}

/* Lists `task` and all on one side of it, except those known to be on that side of `other`. */
static int list_new(const ps_orders *orders, ps_side side, int task, int other, int *list) {
    int count = 0;
    list[count++] = task;
    for (int at = 0; at < orders->tasks->count; at++)
        if (ps_orders_known(orders, side, task, at) && !ps_orders_known(orders, side, other, at))
            list[count++] = at;
    return count;
}

bool ps_orders_put(ps_orders *orders, int first, int second) {
    if (!ps_orders_open(orders, first, second))
        return ps_orders_known(orders, PS_LATER, first, second);
    int count = orders->tasks->count, *early = orders->scratch[0], *late = orders->scratch[1];
    int early_count = list_new(orders, PS_EARLIER, first, second, early);
    int late_count = list_new(orders, PS_LATER, second, first, late);
    for (int i = 0; i < early_count; i++) {
        for (int j = 0; j < late_count; j++) {
            orders->earlier_count[late[j]] += !ps_orders_known(orders, PS_LATER, early[i], late[j]);
            orders->known[PS_LATER][early[i] * count + late[j]] = true;
            orders->known[PS_EARLIER][late[j] * count + early[i]] = true;
        }
    }
    orders->ticks += 3 * (count + early_count * late_count);
    return true;
}

/* Time. */

/* A task has more predecessors than any of them has, so a counting sort respects the order. */
static void sort_topologically(ps_orders *orders, int *sorted) {
    int count = orders->tasks->count, *next = orders->scratch[1];
    memset(next, 0, (size_t)(count + 1) * sizeof *next);
    for (int task = 0; task < count; task++)
        next[orders->earlier_count[task] + 1]++;
    for (int at = 0; at < count; at++)
        next[at + 1] += next[at];
    for (int task = 0; task < count; task++)
        sorted[next[orders->earlier_count[task]]++] = task;
}

static double reach_through_arcs(const ps_orders *orders, ps_side side, int task) {
    const ps_tasks *tasks = orders->tasks;
    double reach = side == PS_EARLIER ? 0 : -ps_graph_origin(tasks->graph, tasks->items[task].rank);
    const ps_arcs *arcs = &tasks->arcs[side][task];
    for (int at = 0; at < arcs->count; at++) {
        const ps_arc *arc = &arcs->items[at];
        int other = side == PS_EARLIER ? arc->from : arc->to;
        double delay = arc->delay;
        if (arc->gradient && orders->fusion[arc->from] == PS_FUSION_YES)
            delay += tasks->items[tasks->items[arc->from].partner].duration;
        reach = ps_max(reach, orders->reach[side][other] + tasks->items[other].duration + delay);
    }
    return reach;
}

/* Besides its arcs, a task waits for all that its rank is known to run first, which ends soonest
 * when taken by ascending head. Leaves each rank's tasks in scratch[2], by ascending reach. */
static void find_reaches(ps_orders *orders, ps_side side, const int *sorted) {
    const ps_tasks *tasks = orders->tasks;
    double *reach = orders->reach[side];
    int *filled = orders->scratch[1];
    memset(filled, 0, (size_t)tasks->graph->ranks * sizeof *filled);
    for (int step = 0; step < tasks->count; step++) {
        int task = sorted[side == PS_EARLIER ? step : tasks->count - 1 - step];
        int rank = tasks->items[task].rank, *queue = orders->scratch[2] + tasks->first[rank];
        double clock = -INFINITY;
        for (int at = 0; at < filled[rank]; at++)
            if (ps_orders_known(orders, side, task, queue[at]))
                clock = ps_max(clock, reach[queue[at]]) + tasks->items[queue[at]].duration;
        reach[task] = ps_max(clock, reach_through_arcs(orders, side, task));
        int place = filled[rank]++;
        for (; place > 0 && reach[queue[place - 1]] > reach[task]; place--)
            queue[place] = queue[place - 1];
        queue[place] = task;
        orders->ticks += 20 + 3 * filled[rank];
    }
}

/* For each tail, the rank must finish all tasks with at least that tail, and then wait it out. */
static double rank_bound(const ps_orders *orders, int rank, const int *by_head) {
    const ps_tasks *tasks = orders->tasks;
    const double *head = orders->reach[PS_EARLIER], *tail = orders->reach[PS_LATER];
    double bound = 0;
    for (int task = tasks->first[rank]; task < tasks->first[rank + 1]; task++) {
        double clock = 0;
        for (int at = tasks->first[rank]; at < tasks->first[rank + 1]; at++)
            if (tail[by_head[at]] >= tail[task])
                clock = ps_max(clock, head[by_head[at]]) + tasks->items[by_head[at]].duration;
        bound = ps_max(bound, clock + tail[task]);
    }
    return bound;
}

static bool overruns(const ps_orders *orders, double time) {
    return time > orders->horizon * (1 + ROUNDING);
}

static bool update_times(ps_orders *orders) {
    sort_topologically(orders, orders->scratch[0]);
    find_reaches(orders, PS_LATER, orders->scratch[0]);
    find_reaches(orders, PS_EARLIER, orders->scratch[0]);
    orders->bound = 0;
    for (int rank = 0; rank < orders->tasks->graph->ranks; rank++)
        orders->bound = ps_max(orders->bound, rank_bound(orders, rank, orders->scratch[2]));
    return !overruns(orders, orders->bound);
}

/* Memory. */

/* Whether `other` is `task` or is known to run on that side of it. */
static bool reaches(const ps_orders *orders, ps_side side, int task, int other) {
    return task == other || ps_orders_known(orders, side, task, other);
}

/* The least that one stage can hold of one microbatch, over the phases that it may have reached. */
static double least_held(const ps_orders *orders, int forward, int task, int done, int pending) {
    const ps_task *items = orders->tasks->items;
    double least = 0;
    for (int at = forward; at < forward + items[forward].phases; at++) {
        if (reaches(orders, PS_EARLIER, task, at) || reaches(orders, PS_EARLIER, done, at))
            least = items[at].held;
        else if (least == 0 || reaches(orders, PS_LATER, task, at) ||
                 reaches(orders, PS_LATER, pending, at))
            break;
        else
            least = ps_min(least, items[at].held);
    }
    return least;
}

/* Whether the rank must be over its cap just after `task`, given that `done` has run by then and
 * that `pending` has not. Either may be `task` itself, to assume nothing. */
static bool overflows(ps_orders *orders, int task, int done, int pending) {
    const ps_tasks *tasks = orders->tasks;
    const ps_task *item = &tasks->items[task];
    bool may_be_fused = item->partner != PS_NO_TASK && orders->fusion[task] != PS_FUSION_NO;
    if (item->memory <= 0 || may_be_fused || isinf(tasks->cap[item->rank]))
        return false;
    double held = 0;
    int end = tasks->first[item->rank + 1];
    for (int start = tasks->first[item->rank]; start < end; start += tasks->items[start].phases)
        held += least_held(orders, start, task, done, pending);
    orders->ticks += 3 * (end - tasks->first[item->rank]);
    return !ps_memory_fits(held * (1 - ROUNDING), tasks->cap[item->rank]);
}

/* Deduction. */

static bool cannot_precede(ps_orders *orders, int first, int second) {
    const ps_task *items = orders->tasks->items;
    double through = orders->reach[PS_EARLIER][first] + items[first].duration +
                     items[second].duration + orders->reach[PS_LATER][second];
    return overruns(orders, through) ||
           (items[first].memory > 0 && overflows(orders, second, first, second)) ||
           (items[second].memory < 0 && overflows(orders, first, first, second));
}

bool ps_orders_deduce(ps_orders *orders) {
    const ps_tasks *tasks = orders->tasks;
    for (bool changed = true; changed;) {
        changed = false;
        if (!update_times(orders))
            return false;
        for (int a = 0; a < tasks->count; a++) {
            if (overflows(orders, a, a, a))
                return false;
            int rank = tasks->items[a].rank;
            for (int b = tasks->first[rank]; b < tasks->first[rank + 1]; b++)
                if (ps_orders_open(orders, a, b) && cannot_precede(orders, a, b))
                    changed = ps_orders_put(orders, b, a);
            orders->ticks += 4 * (tasks->first[rank + 1] - tasks->first[rank]);
        }
    }
    return true;
}

static bool survives(ps_orders *orders, ps_orders *trial, int first, int second) {
    trial->ticks = 0;
    ps_orders_copy(trial, orders);
    bool possible = ps_orders_put(trial, first, second) && ps_orders_deduce(trial);
    orders->ticks += trial->ticks;
    return possible;
}

bool ps_orders_probe(ps_orders *orders, ps_orders *trial, int64_t ticks, ps_control *control) {
    const ps_tasks *tasks = orders->tasks;
    int64_t before = orders->ticks;
    /* Round and round, until a whole lap of the tasks has settled nothing. */
    for (int a = 0, quiet = 0; quiet < tasks->count; a = (a + 1) % tasks->count, quiet++) {
        int rank = tasks->items[a].rank;
        for (int b = tasks->first[rank]; b < tasks->first[rank + 1]; b++) {
            if (!ps_orders_open(orders, a, b))
                continue;
            if (orders->ticks - before >= ticks || ps_control_stopped(control))
                return true;
            if (survives(orders, trial, a, b))
                continue;
            if (!ps_orders_put(orders, b, a) || !ps_orders_deduce(orders))
                return false;
            quiet = -1;
        }
    }
    return true;
}
