#include "cli/plan/trainers.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/torch_advice.h"

/* Trainers count decoder layers only, where a table may list the embedding and the head too. */
static int decoder_layers(const ps_stack *stack, const ps_split *split, int stage) {
    return split->layers[stage] - (stage == 0 && stack->first_is_embedding) -
           (stage == split->layout->stages - 1 && stack->last_is_head);
}

static bool ends_in_place(const ps_stack *stack, const ps_split *split) {
    return decoder_layers(stack, split, 0) >= 0 &&
           decoder_layers(stack, split, split->layout->stages - 1) >= 0;
}

static const char *titan_obstacle(const ps_split *split) {
    if (!cli_titan_schedule(split->layout))
        return "it has only the placements linear, interleaved, and v with 2 chunks";
    return ps_split_empty_stages(split) ? "a stage has no module at all" : NULL;
}

static const char *write_titan(FILE *out, const cli_problem *problem, const ps_split *split) {
    const ps_layout *layout = split->layout;
    fprintf(out, "--parallelism.pipeline_parallel_degree %d\n", layout->ranks);
    fprintf(out, "--parallelism.pipeline_parallel_schedule %s\n", cli_titan_schedule(layout));
    fputs("--parallelism.module_fqns_per_model_part '[", out);
    for (int stage = 0, layer = 0; stage < layout->stages; stage++) {
        const char *separator = stage == 0 ? "," : "";
        fputs(stage == 0 ? "[\"tok_embeddings\"" : ",[", out);
        for (int i = 0; i < decoder_layers(problem->stack, split, stage); i++, separator = ",")
            fprintf(out, "%s\"layers.%d\"", separator, layer++);
        if (stage == layout->stages - 1)
            fprintf(out, "%s\"norm\",\"output\"", separator);
        fputc(']', out);
    }
    fputs("]'", out);
    return ps_split_recomputed(split) ? "it has no flag for each stage's recomputed layers" : NULL;
}

static const char *megatron_obstacle(const ps_split *split) {
    return ps_layout_is(split->layout, PS_PLACE_INTERLEAVED)
               ? NULL
               : "it has only the placements linear and interleaved";
}

/* Megatron recomputes the first so many layers of every stage. -1 if the split does not. */
static int uniform_recomputation(const ps_stack *stack, const ps_split *split) {
    int most = 0, stages = split->layout->stages;
    for (int stage = 0; stage < stages; stage++)
        most = ps_imax(most, split->recomputed[stage]);
    for (int stage = 0; stage < stages; stage++)
        if (split->recomputed[stage] != ps_imin(most, decoder_layers(stack, split, stage)))
            return -1;
    return most;
}

static const char *write_megatron(FILE *out, const cli_problem *problem, const ps_split *split) {
    const ps_layout *layout = split->layout;
    fprintf(out, "--pipeline-model-parallel-size %d\n", layout->ranks);
    fputs("--pipeline-model-parallel-layout \"E", out);
    for (int stage = 0; stage < layout->stages; stage++) {
        int count = decoder_layers(problem->stack, split, stage);
        if (count > 0)
            fprintf(out, count == 1 ? "t" : "t*%d", count);
        fputs(stage < layout->stages - 1 ? "|" : count > 1 ? ",L\"" : "L\"", out);
    }
    int recomputed = uniform_recomputation(problem->stack, split);
    if (recomputed < 0 || (recomputed > 0 && problem->training.recompute != PS_RECOMPUTE_FULL))
        return "it runs its own order and cannot recompute stage by stage, so time and memory "
               "differ";
    if (recomputed > 0)
        fprintf(out,
                "\n--recompute-granularity full --recompute-method block "
                "--recompute-num-layers %d",
                recomputed);
    return "it runs its own order, so time and memory differ";
}

static const struct {
    const char *name;
    const char *(*obstacle)(const ps_split *split);
    /* Returns what the flags leave out, or NULL. */
    const char *(*write)(FILE *out, const cli_problem *problem, const ps_split *split);
} dialects[CLI_TRAINERS] = {{"torchtitan", titan_obstacle, write_titan},
                            {"Megatron", megatron_obstacle, write_megatron}};

ps_status cli_trainers_describe(const cli_problem *problem, const ps_split *split,
                                cli_trainer_flags trainers[CLI_TRAINERS], ps_error *err) {
    for (int i = 0; i < CLI_TRAINERS; i++)
        trainers[i] = (cli_trainer_flags){dialects[i].name, NULL, dialects[i].obstacle(split)};
    for (int i = 0; i < CLI_TRAINERS; i++) {
        if (!ends_in_place(problem->stack, split))
            trainers[i].note = "the embedding must be in the first stage, and the head in the last";
        if (trainers[i].note)
            continue;
        size_t size;
        FILE *out = open_memstream(&trainers[i].flags, &size);
        if (!out)
            return PS_FAIL_NOMEM(err);
        trainers[i].note = dialects[i].write(out, problem, split);
        bool failed = ferror(out);
        if (fclose(out) != 0 || failed)
            return PS_FAIL_NOMEM(err);
    }
    return PS_OK;
}
