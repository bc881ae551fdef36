/* Lower bounds on the objective. docs/bounds.md derives each one. */
#ifndef PS_SOLVER_BOUNDS_H
#define PS_SOLVER_BOUNDS_H

#include "solver/proof.h"

/* Stored with cached proofs. Raise it when a bound or the exact search is corrected. */
#define PS_BOUND_VERSION 1

/* Paths, warm-up and cool-down, and Little's law, in time about linear in the actions.
 * It reads only the challenge's graph. */
ps_prover ps_bound_quick;

/* Relaxations to a few ranks, searched within the challenge's ticks. It gives no schedule, and
 * stops once it reaches `upper`. */
ps_prover ps_bound_deep;

#endif
