/* One breadth-first pass through the states of a shop. */
#ifndef PS_SOLVER_EXACT_SEARCH_H
#define PS_SOLVER_EXACT_SEARCH_H

#include "model/control.h"
#include "model/schedule.h"
#include "solver/exact/shop.h"

/* A state given up for lack of width caps the bound. After that, a pass may stop looking higher. */
typedef enum {
    PS_AIM_BOUND,
    PS_AIM_OBJECTIVE, /* go on to the best complete state in reach: a beam search */
    PS_AIM_SCHEDULE   /* and read its schedule back; every rank must be kept whole */
} ps_aim;

typedef struct ps_search {
    ps_aim aim;
    double upper; /* states that cannot beat it are dropped */
    double lower; /* a pass for the bound ends once it cannot beat this */
    int width;    /* the most states to expand in a layer */
    int64_t ticks;
    ps_control *control;
} ps_search;

typedef struct ps_findings {
    double bound;
    double objective;      /* of the best complete state; INFINITY if none beat `upper` */
    ps_schedule *schedule; /* of that state, or NULL; the caller frees it */
    bool complete;         /* neither the width nor the ticks held the bound back */
    int widest;
    int64_t ticks;
} ps_findings;

ps_status ps_search_run(const ps_shop *shop, const ps_search *search, ps_findings *findings,
                        ps_error *err);
/* The width for another pass after an incomplete one: `growth` times as much, as far as the ticks
 * left and the search's memory allow. 0 if such a pass would be little wider than the last. */
int ps_search_next_width(const ps_shop *shop, const ps_search *last, const ps_findings *findings,
                         double growth);

#endif
