#include "model/simulation/trials.h"

#include <stdlib.h>
#include <string.h>

#define STEPS_BETWEEN_POLLS 50000

ps_status ps_sampling_validate(const ps_sampling *sampling, ps_error *err) {
    if (sampling->trials < 1 || sampling->trials > PS_MAX_TRIALS)
        return PS_FAIL_KEY(err, "trials", "trials must be from 1 to %d, not %d", PS_MAX_TRIALS,
                           sampling->trials);
    if (sampling->seed < 0 || sampling->seed > PS_MAX_SEED)
        return PS_FAIL_KEY(err, "seed", "seed must be from 0 to %lld, not %lld",
                           (long long)PS_MAX_SEED, (long long)sampling->seed);
    if (sampling->distribution != PS_NORMAL && sampling->distribution != PS_LOG_NORMAL)
        return PS_FAIL_KEY(err, "distribution", "distribution must be normal or lognormal");
    return PS_OK;
}

static ps_trials *trials_new(const ps_sampling *sampling, int figures) {
    ps_trials *trials = PS_NEW(ps_trials, 1);
    if (!trials)
        return NULL;
    trials->sampling = *sampling;
    trials->figures = figures;
    trials->statistics = PS_ARENA_NEW(&trials->arena, ps_statistics, figures);
    trials->samples = PS_ARENA_NEW(&trials->arena, double *, figures);
    for (int figure = 0; figure < figures && !trials->arena.failed; figure++)
        trials->samples[figure] = PS_ARENA_NEW(&trials->arena, double, sampling->trials);
    if (trials->arena.failed) {
        ps_trials_free(trials);
        return NULL;
    }
    return trials;
}

void ps_trials_free(ps_trials *trials) {
    if (!trials)
        return;
    ps_arena_free(&trials->arena);
    free(trials);
}

static void sample(ps_trials *trials, ps_noise *noise, const ps_replay *replay, ps_keep keep,
                   ps_control *control, double *summary) {
    int poll_every = 1 + STEPS_BETWEEN_POLLS / ps_imax(replay->count, 200);
    int done = 0;
    do {
        ps_noise_apply(noise, (uint64_t)(trials->sampling.seed + done));
        summary[PS_SUMMARY_MAKESPAN] = replay->figures.makespan;
        summary[PS_SUMMARY_SPAN] = replay->figures.span;
        if (keep == PS_KEEP_SUMMARY)
            ps_summarize(replay, summary);
        for (int figure = 0; figure < trials->figures; figure++)
            trials->samples[figure][done] = summary[figure];
        done++;
    } while (done < trials->sampling.trials && (done % poll_every || !ps_control_stopped(control)));
    trials->sampling.trials = done;
}

/* On a copy, since the samples must stay in the order of their trials. */
static void describe(ps_trials *trials, double *scratch) {
    int count = trials->sampling.trials;
    for (int figure = 0; figure < trials->figures; figure++) {
        memcpy(scratch, trials->samples[figure], (size_t)count * sizeof *scratch);
        trials->statistics[figure] = ps_statistics_of(scratch, count);
    }
}

ps_status ps_trials_run(const ps_workload *workload, ps_replay *replay, const ps_sampling *sampling,
                        ps_keep keep, ps_control *control, ps_trials **out, ps_error *err) {
    PS_TRY(ps_sampling_validate(sampling, err));
    int figures =
        keep == PS_KEEP_SUMMARY ? ps_summary_size(replay->graph->ranks) : PS_STEP_TIME_FIGURES;
    if (sampling->trials > PS_MAX_SAMPLES / figures)
        return PS_FAIL_KEY(err, "trials", "trials must be at most %d on %d ranks, not %d",
                           PS_MAX_SAMPLES / figures, replay->graph->ranks, sampling->trials);
    ps_noise *noise = NULL;
    PS_TRY(ps_noise_new(workload, replay, sampling->distribution, &noise, err));
    ps_trials *trials = trials_new(sampling, figures);
    double *scratch = PS_NEW(double, ps_imax(figures, sampling->trials));
    bool allocated = trials && scratch;
    if (allocated) {
        sample(trials, noise, replay, keep, control, scratch);
        describe(trials, scratch);
        ps_noise_remove(noise);
        *out = trials;
    } else {
        ps_trials_free(trials);
    }
    free(scratch);
    ps_noise_free(noise);
    return allocated ? PS_OK : PS_FAIL_NOMEM(err);
}
