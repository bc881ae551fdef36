#include "solver/exact/state.h"

#include <math.h>
#include <string.h>

/* A state's parts by name. */
typedef struct {
    const ps_states *states;
    const ps_shop *shop;
    ps_state *state;
    int16_t *count, *awaited, *skip;
    double *clock, *flight;
} view;

/* What a machine could do next. */
typedef struct {
    uint32_t possible; /* bits of its tasks */
    uint32_t safe;     /* the one task that ends at `safe_end` */
    double first_start;
    double first_end; /* of a task whose input is known */
    double safe_end;  /* of such a task that harms nothing by running early */
} outlook;

typedef struct {
    double memory, work_left;
    double demand; /* all the memory that it has yet to take */
    int takers;    /* the tasks that will take it */
} load;

static size_t key_size(const ps_shop *shop) {
    size_t counters = (size_t)shop->task_count + (size_t)shop->machine_count + 1;
    return (counters * sizeof(int16_t) + 7) / 8 * 8;
}

size_t ps_state_size(const ps_shop *shop) {
    size_t times = (size_t)shop->machine_count + (size_t)shop->in_flight;
    return sizeof(ps_state) + times * sizeof(double) + key_size(shop);
}

void ps_states_init(ps_states *states, const ps_shop *shop, ps_arena *arena) {
    states->shop = shop;
    states->size = ps_state_size(shop);
    states->key_size = key_size(shop);
    states->key_offset = states->size - states->key_size;
    states->tolerance = 1e-13 * shop->windows->tail[0];
    states->start = PS_ARENA_NEW(arena, double, shop->task_count);
    states->free_at = PS_ARENA_NEW(arena, double, shop->machine_count);
    states->ticks_per_step = 60 + 12 * shop->task_count + 2 * shop->in_flight;
}

static inline view view_of(const ps_states *states, ps_state *state) {
    const ps_shop *shop = states->shop;
    int16_t *count = ps_state_key(states, state), *awaited = count + shop->task_count;
    return (view){states,       shop,
                  state,        count,
                  awaited,      awaited + shop->machine_count,
                  state->times, state->times + shop->machine_count};
}

static inline double *ready_time(const view *v, int microbatch) {
    return &v->flight[microbatch - v->count[v->shop->link_tasks - 1]];
}

static inline size_t window_at(const view *v, int t) {
    return (size_t)v->count[t] * (size_t)v->shop->chain->count + (size_t)v->shop->tasks[t].link;
}

static inline bool has_input(const view *v, int t) {
    return t == 0 || t >= v->shop->link_tasks || v->count[t - 1] > v->count[t];
}

static inline void bound_by_start(const view *v, int t, double start) {
    v->state->bound = ps_max(v->state->bound, start + v->shop->windows->tail[window_at(v, t)]);
}

static inline load load_of(const view *v, const ps_machine *machine) {
    load sum = {0};
    for (int at = 0; at < machine->task_count; at++) {
        int t = machine->tasks[at];
        const ps_task *task = &v->shop->tasks[t];
        int left = task->link < 0 ? v->count[t] : v->shop->microbatches - v->count[t];
        sum.memory += task->holds * v->count[t];
        sum.work_left += task->owes * left;
        if (task->memory > 0 && left > 0) {
            sum.demand += task->memory * left;
            sum.takers++;
        }
    }
    return sum;
}

static inline bool overflows(const ps_task *task, double memory, const ps_machine *machine) {
    return task->memory > 0 && memory + task->memory > machine->room;
}

/* A B is never better than an I and then its W, so it is kept for when the I does not fit. */
static bool must_fuse(const view *v, const ps_task *task) {
    const ps_machine *machine = &v->shop->machines[task->machine];
    return task->pool >= 0 && task->memory > 0 &&
           overflows(task, load_of(v, machine).memory, machine);
}

static void run_link(const view *v, int t) {
    const ps_task *task = &v->shop->tasks[t];
    int microbatch = v->count[t];
    double *ready = ready_time(v, microbatch);
    double start = ps_max(v->clock[task->machine], v->shop->windows->head[window_at(v, t)]);
    if (t > 0)
        start = ps_max(start, *ready);
    bound_by_start(v, t, start);
    bool fused = must_fuse(v, task);
    v->clock[task->machine] = start + (fused ? task->owes : task->duration);
    if (task->pool >= 0 && !fused)
        v->count[task->pool]++;
    v->awaited[task->machine] = 0;
    v->count[t]++;
    if (t + 1 < v->shop->link_tasks)
        *ready = v->clock[task->machine] + task[1].delay;
    else
        memmove(ready, ready + 1, (size_t)(v->count[0] - v->count[t]) * sizeof *ready);
}

void ps_state_start(const ps_states *states, ps_state *state) {
    memset(state, 0, states->size);
    state->choice = -1;
    state->parent = -1;
    ps_state_settle(states, state, INFINITY);
}

void ps_state_choose(const ps_states *states, ps_state *state, int option) {
    view v = view_of(states, state);
    if (*v.skip) {
        *v.skip = 0;
        state->choice = -1;
        return;
    }
    const ps_task *tasks = v.shop->tasks;
    int t = v.shop->machines[state->machine].tasks[option];
    state->choice = (int16_t)t;
    if (tasks[t].link < 0) {
        v.count[t]--;
        v.clock[state->machine] += tasks[t].duration;
        return;
    }
    /* A B stands for two decisions, so that equal counters always meet in one layer. */
    *v.skip = must_fuse(&v, &tasks[t]);
    v.awaited[state->machine] = (int16_t)(t + 1);
    for (; t < v.shop->link_tasks && v.awaited[tasks[t].machine] == t + 1 && has_input(&v, t); t++)
        run_link(&v, t);
}

/* The earliest start of each link task's next microbatch; those queued behind it move along. */
static void find_starts(const view *v) {
    const ps_shop *shop = v->shop;
    double *start = v->states->start, *free_at = v->states->free_at;
    for (int q = 0; q < shop->machine_count; q++)
        free_at[q] = v->clock[q] + (v->awaited[q] ? shop->tasks[v->awaited[q] - 1].duration : 0);
    for (int t = 0; t < shop->link_tasks; t++) {
        const ps_task *task = &shop->tasks[t];
        if (v->count[t] == shop->microbatches)
            continue;
        int q = task->machine, queued = t > 0 ? v->count[t - 1] - v->count[t] : 0;
        double *ready = ready_time(v, v->count[t]);
        double at = ps_max(v->awaited[q] == t + 1 ? v->clock[q] : free_at[q],
                           shop->windows->head[window_at(v, t)]);
        if (t > 0)
            at = ps_max(at, queued ? *ready : start[t - 1] + task[-1].duration + task->delay);
        start[t] = at;
        bound_by_start(v, t, at);
        for (int i = 0; i < queued; i++) {
            ready[i] = ps_max(ready[i], at);
            at = ready[i] + task->duration;
        }
    }
}

/* Whether the machine's own actions so far let the task run next, memory aside. */
static inline bool is_due(const view *v, int t) {
    const ps_task *task = &v->shop->tasks[t];
    if (task->link < 0)
        return v->count[t] > 0;
    return v->count[t] < (task->previous < 0 ? v->shop->microbatches : v->count[task->previous]);
}

/* A forward that does not fit waits until some other task has freed memory. */
static void delay_blocked(const view *v, const ps_machine *machine, uint32_t blocked,
                          double freed) {
    for (; blocked; blocked &= blocked - 1) {
        int t = machine->tasks[__builtin_ctz(blocked)];
        bound_by_start(v, t, freed);
        if (t > 0 && has_input(v, t))
            *ready_time(v, v->count[t]) = ps_max(v->states->start[t], freed);
    }
}

static outlook look_ahead(const view *v, int q, load sum) {
    const ps_machine *machine = &v->shop->machines[q];
    outlook o = {0, 0, INFINITY, INFINITY, INFINITY};
    bool contested = sum.takers > 1 && sum.memory + sum.demand > machine->room;
    uint32_t blocked = 0;
    double freed = INFINITY;
    for (int at = 0; at < machine->task_count; at++) {
        int t = machine->tasks[at];
        const ps_task *task = &v->shop->tasks[t];
        if (!is_due(v, t))
            continue;
        bool too_big = overflows(task, sum.memory, machine);
        if (too_big && task->pool < 0) {
            blocked |= 1U << at;
            continue;
        }
        if (task->link < 0)
            v->states->start[t] = v->clock[q];
        double start = v->states->start[t], end = start + (too_big ? task->owes : task->duration);
        o.possible |= 1U << at;
        o.first_start = ps_min(o.first_start, start);
        freed = ps_min(freed, end);
        if (!has_input(v, t))
            continue;
        o.first_end = ps_min(o.first_end, end);
        /* Memory taken early may be missed by another task; but an I can give it back by its W. */
        if (task->memory > 0 && contested)
            end = task->pool >= 0 ? start + task->owes : INFINITY;
        if (end < o.safe_end) {
            o.safe_end = end;
            o.safe = 1U << at;
        }
    }
    delay_blocked(v, machine, blocked, freed);
    return o;
}

static void bound_by_work(const view *v, int q, double work_left) {
    const ps_machine *machine = &v->shop->machines[q];
    double extra = -machine->origin;
    for (int d = 0; d < machine->drain_count; d++)
        if (v->count[machine->drains[d].task] < v->shop->microbatches)
            extra = ps_max(extra, machine->drains[d].extra);
    v->state->bound = ps_max(v->state->bound, v->clock[q] + work_left + extra);
}

/* A task that cannot start until a safe one could have ended loses nothing by following it. */
static uint32_t useful_options(const view *v, const ps_machine *machine, const outlook *o) {
    uint32_t options = o->safe;
    for (uint32_t rest = o->possible; rest; rest &= rest - 1) {
        int at = __builtin_ctz(rest);
        if (v->states->start[machine->tasks[at]] < o->safe_end - v->states->tolerance)
            options |= 1U << at;
    }
    return options;
}

void ps_state_settle(const ps_states *states, ps_state *state, double cutoff) {
    view v = view_of(states, state);
    const ps_shop *shop = states->shop;
    find_starts(&v);
    state->idle = 0;
    outlook next = {.first_end = INFINITY};
    for (int q = 0; q < shop->machine_count && state->bound < cutoff; q++) {
        load sum = load_of(&v, &shop->machines[q]);
        if (v.awaited[q]) {
            v.clock[q] = states->start[v.awaited[q] - 1];
        } else {
            outlook o = look_ahead(&v, q, sum);
            if (o.possible)
                v.clock[q] = o.first_start;
            if (o.first_end < next.first_end - states->tolerance) {
                next = o;
                state->machine = (int16_t)q;
            }
        }
        bound_by_work(&v, q, sum.work_left);
        state->idle += v.clock[q] + sum.work_left;
    }
    if (state->bound >= cutoff)
        return;
    state->options = *v.skip ? 1 : useful_options(&v, &shop->machines[state->machine], &next);
    if (!state->options && v.count[shop->link_tasks - 1] < shop->microbatches)
        state->bound = INFINITY;
    state->lateness = 0;
    for (int i = ps_state_times(states, state) - 1; i >= 0; i--)
        state->lateness += state->times[i];
}
