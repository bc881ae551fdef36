/* The parts of the quick bound. Each one holds by itself. */
#ifndef PS_SOLVER_BOUNDS_QUICK_H
#define PS_SOLVER_BOUNDS_QUICK_H

#include "solver/bounds/chain.h"
#include "solver/proof.h"

typedef struct ps_quick_bound {
    const char *name;
    ps_status (*find)(const ps_chain *chain, double *bound, ps_error *err);
} ps_quick_bound;

#define PS_QUICK_BOUNDS 4
extern const ps_quick_bound ps_quick_bounds[PS_QUICK_BOUNDS];

/* Takes the bound, rounded up to a value that a schedule can have, if it beats the verdict's. */
void ps_verdict_raise(ps_verdict *verdict, const ps_chain *chain, double bound, const char *name);

#endif
