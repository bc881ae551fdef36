#include "cli/cache_session.h"
#include "cli/outputs.h"
#include "cli/schedule_file.h"
#include "model/check.h"
#include "model/relabel.h"
#include "solver/ilp.h"

static const cli_flag flags[] = {
    {"start", 0, "FILE", "improve this PyTorch CSV or saved result"},
    {"write-lp", 0, "FILE", "write the integer program for the chosen placement"},
    {0}};

/* Where nobody chose a placement and `auto` does not try the start's, the start chooses. */
static ps_status adopt_placement(ps_workload *workload, const ps_layout *layout, ps_error *err) {
    bool tried;
    PS_TRY(ps_workload_allows(workload, layout, &tried, err));
    if (tried || workload->placement != PS_PLACE_AUTO || workload->chunks)
        return PS_OK;
    workload->stage_rank = PS_CLONE(int, layout->stage_rank, layout->stages);
    if (!workload->stage_rank)
        return PS_FAIL_NOMEM(err);
    workload->stage_rank_count = layout->stages;
    workload->placement = PS_PLACE_EXPLICIT;
    return ps_workload_validate(workload, err);
}

/* The solver passes over a start that it cannot use, but the user must hear why. */
static ps_status check_start(ps_workload *workload, ps_schedule *start, ps_error *err) {
    ps_replay *replay = NULL;
    PS_TRY(ps_replay_new(workload, start, &replay, err));
    ps_replay_free(replay);
    PS_TRY(adopt_placement(workload, &start->layout, err));
    if (!workload->encoder.present && !workload->generator.present)
        PS_TRY(ps_schedule_relabel(start, err));
    return ps_schedule_check(workload, start, NULL, err);
}

static ps_status read_problem(const cli_args *args, cli_schedule_file *start,
                              ps_workload **workload, ps_error *err) {
    if (!cli_has(args, "start"))
        return cli_workload(args, workload, err);
    PS_TRY(cli_schedule_file_read(cli_value(args, "start"), start, err));
    PS_TRY(cli_workload_beside(args, start, workload, err));
    ps_status status = check_start(*workload, start->schedule, err);
    if (status != PS_OK)
        ps_error_prefix(err, "cannot start from %s", start->path);
    return status;
}

static ps_status search(const cli_args *args, const ps_workload *workload, const ps_schedule *start,
                        ps_result **result, ps_error *err) {
    PS_TRY(cli_check_outputs(args, workload, err));
    ps_options options;
    PS_TRY(cli_options(args, &options, err));
    ps_hints hints = {.starts = &(ps_start){start, "start"}, .start_count = start != NULL};
    cli_cache *cache = cli_cache_open(args);
    ps_status status =
        ps_solve_stored(workload, &options, &hints, cli_cache_store(cache), result, err);
    cli_cache_close(cache);
    cli_progress_end();
    return status;
}

static ps_status write_program(FILE *file, const void *result, ps_error *err) {
    return ps_ilp_write(file, result, err);
}

static int run(const cli_args *args) {
    ps_error err;
    ps_workload *workload = NULL;
    ps_result *result = NULL;
    cli_schedule_file start = {0};
    ps_status status = read_problem(args, &start, &workload, &err);
    if (status == PS_OK)
        status = search(args, workload, start.schedule, &result, &err);
    cli_schedule_file_release(&start);
    ps_workload_free(workload);
    if (status != PS_OK)
        return cli_fail(&err);
    int code = cli_deliver_result(args, result);
    if (result->schedule)
        code = cli_first_failure(code, cli_write_file(args, "write-lp", write_program, result));
    ps_result_free(result);
    return code;
}

const cli_command cli_solve_command = {
    .name = "solve",
    .position = 1,
    .operands = "[WORKLOAD.json]",
    .summary = "find the fastest schedule under a memory limit, with a proof of how good it is",
    .details = "The search stops at a proof, or after about two seconds of work. Ask again with a "
               "larger --effort and it continues from the cache. Ctrl-C returns the best so far.",
    .example = "pipesolve solve -p 4 -m 10 -f 1049 -b 1122 -w 903 -c 79 --memory-limit 3",
    .shared_flags = CLI_WORKLOAD_FLAGS | CLI_SEARCH_FLAGS | CLI_CACHE_FLAGS | CLI_JSON_FLAG,
    .flags = {flags, cli_output_flags},
    .max_operands = 1,
    .run = run,
};
