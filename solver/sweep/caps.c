#include "solver/sweep/caps.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_UNITS 32

static bool same_cap(double a, double b) {
    return ps_memory_fits(a, b) && ps_memory_fits(b, a);
}

bool ps_caps_add(ps_caps *caps, double cap) {
    int at = 0;
    for (int end = caps->count; at < end;) {
        int middle = (at + end) / 2;
        if (ps_memory_fits(cap, caps->values[middle]))
            end = middle;
        else
            at = middle + 1;
    }
    if (at < caps->count && same_cap(cap, caps->values[at]))
        return true;
    if (caps->count == PS_MAX_SWEEP_POINTS)
        return false;
    memmove(&caps->values[at + 1], &caps->values[at], sizeof cap * (size_t)(caps->count - at));
    caps->values[at] = cap;
    caps->count++;
    return true;
}

double ps_cap_tidy(double cap) {
    char text[32];
    snprintf(text, sizeof text, "%.12g", cap);
    return strtod(text, NULL);
}

typedef struct {
    int count;
    ps_graph *items[PS_MAX_LAYOUTS];
} graphs;

static void graphs_release(graphs *all) {
    for (int i = 0; i < all->count; i++)
        ps_graph_free(all->items[i]);
}

static ps_status graphs_build(const ps_workload *workload, graphs *all, ps_error *err) {
    ps_layouts layouts;
    PS_TRY(ps_workload_layouts(workload, &layouts, err));
    ps_status status = PS_OK;
    *all = (graphs){.count = layouts.count};
    for (int i = 0; status == PS_OK && i < layouts.count; i++)
        status = ps_graph_build(workload, &layouts.items[i], &all->items[i], err);
    ps_layouts_release(&layouts);
    if (status != PS_OK)
        graphs_release(all);
    return status;
}

ps_status ps_smallest_cap(const ps_workload *workload, double *cap, ps_error *err) {
    graphs all;
    PS_TRY(graphs_build(workload, &all, err));
    *cap = INFINITY;
    for (int i = 0; i < all.count; i++) {
        double needed = 0;
        for (int rank = 0; rank < workload->ranks; rank++)
            needed = ps_max(needed, all.items[i]->minimum_memory[rank]);
        *cap = ps_min(*cap, ps_cap_tidy(needed));
    }
    graphs_release(&all);
    return PS_OK;
}

/* What one rank can hold. A peak is a sum of units, among them one whose pass adds memory. */
typedef struct {
    int count;
    double sizes[MAX_UNITS];
    bool raises[MAX_UNITS];
} units;

static bool add_unit(units *held, double size, bool raises) {
    int at = 0;
    while (at < held->count && held->sizes[at] != size)
        at++;
    if (size <= 0 || at == MAX_UNITS)
        return size <= 0;
    held->sizes[at] = size;
    held->raises[at] |= raises;
    held->count = ps_imax(held->count, at + 1);
    return true;
}

static bool find_units(const ps_graph *graph, int rank, bool with_retained, units *held) {
    for (int i = 0; i < graph->pass_count; i++) {
        const ps_pass *pass = &graph->passes[i];
        if (!pass->present || (pass->rank != rank && pass->rank != PS_SPREAD))
            continue;
        bool forward = pass->kind == PS_F || pass->kind == PS_VF || pass->kind == PS_GF;
        if (forward && !add_unit(held, pass->memory, true))
            return false;
        if (pass->kind == PS_W && with_retained && graph->split_backward &&
            !add_unit(held, -pass->memory, ps_graph_pass(graph, PS_I, pass->stage)->memory > 0))
            return false;
    }
    return true;
}

static bool same_units(const units *a, const units *b) {
    for (int i = 0; i < a->count && i < b->count; i++)
        if (a->sizes[i] != b->sizes[i] || a->raises[i] != b->raises[i])
            return false;
    return a->count == b->count;
}

static bool list_sums(const units *held, double to, ps_caps *sums) {
    sums->count = 0;
    for (int i = 0; i < held->count; i++)
        if (held->raises[i])
            ps_caps_add(sums, held->sizes[i]);
    for (int at = 0; at < sums->count; at++)
        for (int i = 0; i < held->count; i++) {
            double sum = sums->values[at] + held->sizes[i];
            if (sum < to && !ps_caps_add(sums, sum))
                return false;
        }
    return true;
}

typedef struct {
    graphs all;
    double from, to;
    ps_caps sums, peaks;
} finder;

/* Sets `peaks` to the possible peaks strictly between the ends; false when there are too many. */
static bool list_peaks(finder *find, bool with_retained) {
    find->peaks.count = 0;
    for (int i = 0; i < find->all.count; i++) {
        units previous = {0};
        for (int rank = 0; rank < find->all.items[i]->ranks; rank++) {
            units held = {0};
            if (!find_units(find->all.items[i], rank, with_retained, &held))
                return false;
            if (same_units(&held, &previous))
                continue;
            previous = held;
            if (!list_sums(&held, find->to, &find->sums))
                return false;
            for (int at = 0; at < find->sums.count; at++) {
                double peak = find->sums.values[at];
                if (!ps_memory_fits(peak, find->from) && !ps_memory_fits(find->to, peak) &&
                    !ps_caps_add(&find->peaks, peak))
                    return false;
            }
        }
    }
    return true;
}

/* Adds as many of the peaks as there is room for, evenly spread. */
static void add_thinned(const ps_caps *peaks, int max_count, ps_caps *caps) {
    int count = ps_imin(peaks->count, max_count - caps->count);
    for (int i = 1; i <= count; i++)
        ps_caps_add(caps, ps_cap_tidy(peaks->values[i * (peaks->count + 1) / (count + 1) - 1]));
}

static void remove_listed(ps_caps *peaks, const ps_caps *listed) {
    int kept = 0;
    for (int i = 0, at = 0; i < peaks->count; i++) {
        while (at < listed->count && !ps_memory_fits(peaks->values[i], listed->values[at]))
            at++;
        if (at == listed->count || !same_cap(peaks->values[i], listed->values[at]))
            peaks->values[kept++] = peaks->values[i];
    }
    peaks->count = kept;
}

/* Room for one more activation gains the most, so those caps are chosen first. */
static void choose(finder *find, int max_count, ps_caps *caps) {
    ps_caps_add(caps, ps_cap_tidy(find->to));
    if (max_count > 1)
        ps_caps_add(caps, ps_cap_tidy(find->from));
    if (!list_peaks(find, false)) {
        for (int i = 1; i < max_count - 1; i++)
            ps_caps_add(caps,
                        ps_cap_tidy(find->from + (find->to - find->from) * i / (max_count - 1)));
        return;
    }
    add_thinned(&find->peaks, max_count, caps);
    if (caps->count < max_count && list_peaks(find, true)) {
        remove_listed(&find->peaks, caps);
        add_thinned(&find->peaks, max_count, caps);
    }
}

ps_status ps_distinct_caps(const ps_workload *workload, double from, double to, int max_count,
                           ps_caps *caps, ps_error *err) {
    finder *find = PS_NEW(finder, 1);
    if (!find)
        return PS_FAIL_NOMEM(err);
    find->from = from;
    find->to = to;
    ps_status status = graphs_build(workload, &find->all, err);
    if (status == PS_OK) {
        choose(find, max_count, caps);
        graphs_release(&find->all);
    }
    free(find);
    return status;
}
