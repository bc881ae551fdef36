#include "solver/milp/knapsack.h"

#include <math.h>

#include "solver/bounds/lattice.h"

#define ROUNDING 1e-13 /* of a sum, relative to its terms */
/* Relative to the row's largest factor. */
#define SMALLEST_FACTOR 1e-6
#define LOOSENESS 1e-5

typedef struct {
    const ps_knapsack_item *first, *end;
    double lightest, heaviest;
} choice;

/* Steps to the next choice; start with `end` at the first item. Items more than `spare` above the
 * lightest can never hold, and do not count as the heaviest. */
static bool next_choice(const ps_knapsack *sack, double spare, choice *c) {
    const ps_knapsack_item *last = sack->items + sack->count;
    c->first = c->end;
    if (c->first == last)
        return false;
    c->lightest = INFINITY;
    for (c->end = c->first; c->end < last && c->end->choice == c->first->choice; c->end++)
        c->lightest = ps_min(c->lightest, c->end->weight);
    c->heaviest = c->lightest;
    for (const ps_knapsack_item *item = c->first; item < c->end; item++)
        if (item->weight - c->lightest <= spare)
            c->heaviest = ps_max(c->heaviest, item->weight);
    return true;
}

/* What is left of the limit when every choice is at its lightest; never less than the truth. */
static double find_spare(const ps_knapsack *sack) {
    double spare = sack->limit, magnitude = fabs(sack->limit);
    for (choice c = {.end = sack->items}; next_choice(sack, INFINITY, &c);) {
        spare -= c.lightest;
        magnitude += fabs(c.lightest);
    }
    return spare + ROUNDING * magnitude;
}

/* What must be saved from every choice being at its heaviest; never more than the truth. */
static double find_excess(const ps_knapsack *sack, double spare, double *largest_saving) {
    double excess = -sack->limit, magnitude = fabs(sack->limit);
    ps_lattice savings = {0};
    for (choice c = {.end = sack->items}; next_choice(sack, spare, &c);) {
        excess += c.heaviest;
        magnitude += fabs(c.heaviest);
        *largest_saving = ps_max(*largest_saving, c.heaviest - c.lightest);
        for (const ps_knapsack_item *item = c.first; item < c.end; item++)
            ps_lattice_add(&savings, c.heaviest - item->weight);
    }
    excess -= ROUNDING * magnitude;
    return savings.step > 0 ? savings.step * ceil(excess / savings.step) : excess;
}

static void forbid_overweight(ps_milp *milp, const ps_knapsack *sack, double spare,
                              const char *name) {
    for (choice c = {.end = sack->items}; next_choice(sack, spare, &c);)
        for (const ps_knapsack_item *item = c.first; item < c.end; item++)
            if (item->weight > c.heaviest)
                ps_milp_add_literal(milp, item->literal, 1);
    ps_milp_require(milp, PS_AT_MOST, 0, "%s_alone", name);
}

/* The row counts savings, none of which need count for more than the whole excess. That and the
 * forbidden items keep its factors close together. */
void ps_knapsack_require(ps_milp *milp, const ps_knapsack *sack, bool loose, const char *name) {
    double spare = find_spare(sack), largest_saving = 0;
    if (spare < 0) {
        ps_milp_require(milp, PS_AT_LEAST, 1, "%s", name);
        return;
    }
    forbid_overweight(milp, sack, spare, name);
    double excess = find_excess(sack, spare, &largest_saving);
    double unit = ps_min(excess, largest_saving);
    if (unit <= 0)
        return;
    double needed = excess / unit - (loose ? LOOSENESS : 0);
    for (choice c = {.end = sack->items}; next_choice(sack, spare, &c);) {
        double granted = 0;
        for (const ps_knapsack_item *item = c.first; item < c.end; item++) {
            double saving = ps_min(c.heaviest - item->weight, excess) / unit;
            if (loose && saving < SMALLEST_FACTOR)
                granted = ps_max(granted, saving);
            else if (saving > 0)
                ps_milp_add_literal(milp, item->literal, saving);
        }
        needed -= granted;
    }
    ps_milp_require(milp, PS_AT_LEAST, needed, "%s", name);
}

void ps_knapsack_refute(ps_milp *milp, const ps_knapsack *sack, const double *values) {
    for (choice c = {.end = sack->items}; next_choice(sack, INFINITY, &c);) {
        double chosen = c.heaviest;
        for (const ps_knapsack_item *item = c.first; item < c.end; item++)
            if (ps_literal_holds(item->literal, values))
                chosen = item->weight;
        for (const ps_knapsack_item *item = c.first; item < c.end; item++)
            if (item->weight < chosen)
                ps_milp_add_literal(milp, item->literal, 1);
    }
    ps_milp_require(milp, PS_AT_LEAST, 1, "lighter_%d", milp->row_count);
}
