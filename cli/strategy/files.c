#include "cli/strategy/files.h"

#include <math.h>

#include "cli/strategy/outputs.h"
#include "model/formats/json.h"
#include "model/formats/output.h"
#include "model/formats/workload_json.h"

typedef enum { GRAPH_DOT, CSV, SOLUTION_DOT, WORKLOAD, PROGRAM, FILE_KINDS } file_kind;

const cli_flag cli_strategy_file_flags[] = {
    [GRAPH_DOT] = {"graph-dot", 0, "FILE", "write the plain graph for Graphviz"},
    [CSV] = {"csv", 0, "FILE", "write each node's cost, or a sweep's points"},
    [SOLUTION_DOT] = {"dot", 0, "FILE", "write the solution for Graphviz"},
    [WORKLOAD] = {"workload", 0, "FILE", "write the stages' costs for `pipesolve solve`"},
    [PROGRAM] = {"write-lp", 0, "FILE", "write the winning program in LP format"},
    [FILE_KINDS] = {0},
};

static const char *path_of(const cli_args *args, file_kind kind) {
    return cli_value(args, cli_strategy_file_flags[kind].name);
}

ps_status cli_strategy_check_files(const cli_args *args, bool is_curve, ps_error *err) {
    for (file_kind kind = 0; kind < FILE_KINDS; kind++) {
        if (!path_of(args, kind))
            continue;
        if (is_curve && kind > CSV)
            return PS_FAIL(err, PS_ERR_INPUT, "--%s is for one budget, not for a sweep",
                           cli_strategy_file_flags[kind].name);
        PS_TRY(ps_output_probe(path_of(args, kind), err));
    }
    return PS_OK;
}

bool cli_strategy_files_take_stdout(const cli_args *args) {
    for (file_kind kind = 0; kind < FILE_KINDS; kind++)
        if (path_of(args, kind) && ps_output_is_stdout(path_of(args, kind)))
            return true;
    return false;
}

static ps_status write_graph(FILE *out, const ps_strategy_result *result, ps_error *err) {
    ps_priced *priced = NULL;
    PS_TRY(ps_priced_new(result->flow, result->trials[result->winner].setup, &priced, err));
    cli_strategy_graph_dot(out, priced);
    ps_priced_free(priced);
    return PS_OK;
}

static ps_status write_workload(FILE *out, const ps_strategy_result *result, ps_error *err) {
    ps_workload *workload = NULL;
    PS_TRY(ps_strategy_workload(result, &workload, err));
    if (isfinite(result->budget.bytes) && !workload->memory_limit.count)
        cli_warn("the workload has no memory_limit: beside its weights, a stage has no room for "
                 "the activations that training keeps of one microbatch");
    json_t *json = ps_workload_to_json(workload);
    ps_workload_free(workload);
    if (!json)
        return PS_FAIL_NOMEM(err);
    ps_json_write(out, json, PS_JSON_PRETTY);
    json_decref(json);
    return PS_OK;
}

static ps_status write_content(FILE *out, file_kind kind, const ps_strategy_result *result,
                               const ps_strategy_curve *curve, ps_error *err) {
    if (kind == GRAPH_DOT)
        return write_graph(out, result, err);
    if (kind == WORKLOAD)
        return write_workload(out, result, err);
    if (kind == PROGRAM)
        return ps_strategy_write_lp(out, result, err);
    if (kind == SOLUTION_DOT)
        cli_strategy_solution_dot(out, result);
    else if (curve)
        cli_strategy_curve_csv(out, curve);
    else
        cli_strategy_csv(out, result);
    return PS_OK;
}

int cli_strategy_write_files(const cli_args *args, const ps_strategy_result *result,
                             const ps_strategy_curve *curve) {
    int exit_status = CLI_EXIT_OK;
    for (file_kind kind = 0; kind < FILE_KINDS; kind++) {
        if (!path_of(args, kind) || !(result->choice || curve || kind == GRAPH_DOT))
            continue;
        ps_error err = {0};
        ps_output output;
        ps_status status = ps_output_open(&output, path_of(args, kind), &err);
        if (status == PS_OK)
            status = ps_output_close(&output, write_content(output.file, kind, result, curve, &err),
                                     &err);
        if (status != PS_OK)
            exit_status = cli_fail(&err);
    }
    return exit_status;
}
