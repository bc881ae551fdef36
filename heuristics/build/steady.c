/* ps_construct_cycle: anneals the periods of random blocks, and unrolls the fastest. */
#include <math.h>
#include <stdlib.h>

#include "heuristics/construct.h"
#include "heuristics/cycle.h"
#include "heuristics/judge.h"

#define HEAT 0.2 /* in pass times */
#define PASSES 50
#define QUENCH_PASSES 4

static ps_cycle *random_cycle(const ps_chain *chain, ps_block *block, ps_budget *budget) {
    ps_random *random = &budget->random;
    ps_block_shape shape = ps_block_shape_random(chain, random);
    /* Annealing finds the best period for a given repeat reliably; the repeat is what matters. */
    int repeat = ps_random_below(random, 2) ? 2 + ps_random_below(random, 4)
                                            : ps_block_draw_burst(chain, random);
    if (repeat % shape.burst)
        shape.burst = ps_random_below(random, 2) ? 1 : repeat;
    ps_block_fit(chain, &shape, block, budget);
    return ps_budget_need(budget, ps_cycle_new(chain, block, repeat));
}

ps_replay *ps_construct_cycle(const ps_chain *chain, int64_t ticks, ps_budget *budget) {
    int64_t until = budget->spent + ticks;
    ps_block block = {.offsets = ps_budget_need(budget, PS_NEW(double, chain->count))};
    ps_cycle *best = NULL;
    double best_period = INFINITY;
    while (block.offsets && !budget->stopped && budget->spent < until) {
        ps_cycle *cycle = random_cycle(chain, &block, budget);
        double period =
            cycle ? ps_cycle_anneal(cycle, HEAT * chain->pass_time, PASSES, budget) : INFINITY;
        ps_cycle_free(period < best_period ? best : cycle);
        if (period < best_period) {
            best = cycle;
            best_period = period;
        }
    }
    ps_schedule *schedule =
        best ? ps_budget_need(budget, ps_cycle_unroll(best, ps_random_unit(&budget->random)))
             : NULL;
    ps_cycle_free(best);
    free(block.offsets);
    return ps_quenched(chain, ps_judge(chain, schedule, budget), QUENCH_PASSES, budget);
}
