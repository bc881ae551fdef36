#include "cli/plan/remedies.h"

#include <math.h>
#include <string.h>

#define MAX_REPLICAS 256
#define MIN_SEQUENCE 1024

/* Goes one step further in its direction; false when there is none. */
typedef bool lever(const cli_problem *problem, ps_training *training);

static bool more_ranks(const cli_problem *problem, ps_training *training) {
    int ranks = training->pipeline_parallel;
    if (ranks >= problem->stack->count || problem->fixed_layers ||
        problem->frame->placement == PS_PLACE_EXPLICIT)
        return false;
    training->pipeline_parallel = ps_imin(2 * ranks, problem->stack->count);
    return true;
}

static bool more_tensor_parallel(const cli_problem *problem, ps_training *training) {
    for (int size = training->tensor_parallel + 1; size <= training->gpus_per_node; size++)
        if (training->gpus_per_node % size == 0 && fmod(problem->model->heads, size) == 0) {
            training->tensor_parallel = size;
            return true;
        }
    return false;
}

static bool more_expert_parallel(const cli_problem *problem, ps_training *training) {
    double experts = problem->model->experts.count;
    if (experts == 0 || fmod(experts, 2 * training->expert_parallel) != 0)
        return false;
    training->expert_parallel *= 2;
    if (training->data_parallel % training->expert_parallel != 0)
        training->data_parallel *= 2;
    return true;
}

static bool shard_optimizer(const cli_problem *problem, ps_training *training) {
    (void)problem;
    bool more = training->zero1 || training->data_parallel == 1;
    if (more && training->data_parallel >= MAX_REPLICAS)
        return false;
    training->data_parallel *= more ? 2 : 1;
    training->zero1 = true;
    return true;
}

static bool hold_fewer_activations(const cli_problem *problem, ps_training *training) {
    (void)problem;
    if (training->recompute != PS_RECOMPUTE_FULL)
        training->recompute = PS_RECOMPUTE_FULL;
    else if (!training->flash_attention)
        training->flash_attention = true;
    else if (training->microbatch_size > 1)
        training->microbatch_size /= 2;
    else if (training->sequence_length >= 2 * MIN_SEQUENCE)
        training->sequence_length /= 2;
    else
        return false;
    return true;
}

/* Only the first applies to a table. The last changes what is trained, so it is never combined. */
static lever *const levers[] = {more_ranks, more_tensor_parallel, more_expert_parallel,
                                shard_optimizer, hold_fewer_activations};

/* On the first allowed layout alone, which is quick and enough to be sure. */
static ps_status would_fit(const cli_problem *problem, const ps_training *training, bool *fits,
                           ps_error *err) {
    ps_workload frame = *problem->frame;
    frame.ranks = training->pipeline_parallel;
    *fits = false;
    if (ps_workload_validate(&frame, NULL) != PS_OK)
        return PS_OK;
    ps_layouts layouts;
    PS_TRY(ps_workload_layouts(&frame, &layouts, err));
    ps_layouts first = {1, {layouts.items[0]}};
    ps_stack *stack = NULL;
    ps_status status = PS_OK;
    if (problem->model)
        status = ps_estimate_stack(problem->model, training, &problem->gpu, &stack, err);
    ps_pipeline pipeline = problem->pipeline;
    pipeline.frame = &frame;
    pipeline.layouts = &first;
    pipeline.stack = stack ? stack : problem->stack;
    if (status == PS_OK)
        status = ps_partition_fits(&pipeline, fits, err);
    ps_stack_free(stack);
    ps_layouts_release(&layouts);
    return status;
}

static void describe_change(const ps_training *old, const ps_training *new, ps_notes *remedies) {
    const struct {
        const char *flag;
        int old, new;
        bool numbered;
    } changes[] = {
        {"--ranks", old->pipeline_parallel, new->pipeline_parallel, true},
        {"--tensor-parallel", old->tensor_parallel, new->tensor_parallel, true},
        {"--expert-parallel", old->expert_parallel, new->expert_parallel, true},
        {"--data-parallel", old->data_parallel, new->data_parallel, true},
        {"--zero1", old->zero1, new->zero1, false},
        {"--recompute full", (int)old->recompute, (int)new->recompute, false},
        {"--flash-attention true", old->flash_attention, new->flash_attention, false},
        {"--microbatch-size", old->microbatch_size, new->microbatch_size, true},
        {"--sequence-length", old->sequence_length, new->sequence_length, true},
    };
    char line[sizeof remedies->lines[0]] = "";
    for (int i = 0; i < PS_COUNT(changes); i++) {
        size_t used = strlen(line);
        if (changes[i].old != changes[i].new)
            snprintf(line + used, sizeof line - used, changes[i].numbered ? " %s %d" : " %s",
                     changes[i].flag, changes[i].new);
    }
    ps_notes_add(remedies, "%s", line + 1);
}

/* Pulls the levers in turn until the model fits or none will move. */
static ps_status pull(const cli_problem *problem, lever *const *chosen, int count,
                      ps_notes *remedies, ps_error *err) {
    ps_training training = problem->training;
    bool fits = false;
    for (int turn = 0, stuck = 0; !fits && stuck < count && !cli_interrupted(); turn++) {
        stuck = chosen[turn % count](problem, &training) ? 0 : stuck + 1;
        if (!stuck)
            PS_TRY(would_fit(problem, &training, &fits, err));
    }
    if (fits)
        describe_change(&problem->training, &training, remedies);
    return PS_OK;
}

ps_status cli_find_remedies(const cli_problem *problem, ps_notes *remedies, ps_error *err) {
    int before = remedies->count;
    for (int i = 0; i < (problem->model ? PS_COUNT(levers) : 1); i++)
        PS_TRY(pull(problem, &levers[i], 1, remedies, err));
    if (problem->model && remedies->count == before)
        return pull(problem, levers, PS_COUNT(levers) - 1, remedies, err);
    return PS_OK;
}
