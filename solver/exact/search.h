/* One breadth-first pass through the states of a shop. */
#ifndef PS_SOLVER_EXACT_SEARCH_H
#define PS_SOLVER_EXACT_SEARCH_H

#include "model/control.h"
#include "model/schedule.h"
#include "solver/exact/shop.h"

typedef struct ps_search {
    double upper;        /* states that cannot beat it are dropped */
    double lower;        /* a pass for the bound alone ends once it cannot beat this */
    int width;           /* the most states to expand in a layer; the rest limit the bound */
    int front;           /* see ps_layer; merged states give no schedule */
    bool wants_schedule; /* only for a shop that keeps every rank whole */
    int64_t ticks;
    ps_control *control;
} ps_search;

typedef struct ps_findings {
    double bound;
    ps_schedule *schedule; /* faster than `upper`, or NULL; the caller frees it */
    double objective;      /* of that schedule */
    bool complete;         /* neither the width nor the ticks held the bound back */
    int widest;            /* the most states in a layer */
    int64_t ticks;
} ps_findings;

ps_status ps_search_run(const ps_shop *shop, const ps_search *search, ps_findings *findings,
                        ps_error *err);
/* The width for another pass after an incomplete one: `growth` times as much, as far as the ticks
 * left and the search's memory allow. 0 if such a pass would be little wider than the last. */
int ps_search_next_width(const ps_shop *shop, const ps_search *last, const ps_findings *findings,
                         double growth);

#endif
