/* The move that crosses memory walls, which swaps of neighbours cannot. */
#ifndef PS_HEURISTICS_ANNEAL_MOVES_H
#define PS_HEURISTICS_ANNEAL_MOVES_H

#include "heuristics/anneal/patch.h"

#define PS_MAX_PULL 4

/* Pulls the node `distance` places behind the front of a row ahead of the others. If memory is
 * short, it carries along a node that frees some, puts off a node that takes some, or fuses an I
 * with its W. The new order stays if its longest path grows by less than `allowance`. */
void ps_try_pull(ps_patch *patch, ps_patch_row *row, int direction, int distance, double allowance);

#endif
