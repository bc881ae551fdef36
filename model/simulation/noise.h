/* Random durations. A draw belongs to a piece of work, not to a place in a schedule, so every
 * schedule of a workload meets the same luck under one seed. docs/simulate.md has the rules. */
#ifndef PS_MODEL_SIMULATION_NOISE_H
#define PS_MODEL_SIMULATION_NOISE_H

#include "model/replay.h"

typedef enum {
    PS_NORMAL, /* clipped at 0 */
    PS_LOG_NORMAL
} ps_distribution;

const char *ps_distribution_name(ps_distribution distribution);
/* "normal" or "lognormal"; otherwise PS_ERR_INPUT with the key "distribution". */
ps_status ps_distribution_parse(const char *text, ps_distribution *distribution, ps_error *err);
/* Whether any duration has a variance. */
bool ps_workload_noisy(const ps_workload *workload);

typedef struct ps_noise ps_noise;

/* Noise for one replay of the workload. The replay must outlive it. */
ps_status ps_noise_new(const ps_workload *workload, ps_replay *replay, ps_distribution distribution,
                       ps_noise **out, ps_error *err);
void ps_noise_free(ps_noise *noise);

/* Draws every duration of the replay and retimes it, without allocating. */
void ps_noise_apply(ps_noise *noise, uint64_t seed);

#endif
