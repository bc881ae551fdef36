/* Solves one workload, and holds the answer against 1F1B.
 *     cc solve.c $(pkg-config --cflags --libs pipesolve) -o solve */
#include <pipesolve.h>
#include <stdio.h>

static const char workload_json[] = "{\"ranks\": 4, \"microbatches\": 8, \"memory_limit\": 4,"
                                    " \"forward\": \"10ms\", \"backward_input\": \"10ms\","
                                    " \"backward_weight\": \"10ms\"}";

static void show_progress(const ps_progress *progress, void *stream) {
    fprintf(stream, "best %g, bound %g\n", progress->best, progress->lower_bound);
}

static void print_schedule(const ps_schedule *schedule) {
    for (int rank = 0; rank < ps_schedule_ranks(schedule); rank++) {
        printf("rank %d:", rank);
        for (int i = 0; i < ps_schedule_length(schedule, rank); i++) {
            int stage, microbatch;
            const char *kind = ps_schedule_action(schedule, rank, i, &stage, &microbatch);
            printf(" %d%s%d", stage, kind, microbatch);
        }
        printf("\n");
    }
}

static void print_answer(const ps_result *result, const ps_timing *baseline) {
    if (ps_result_outcome(result) == PS_INFEASIBLE) {
        printf("rank 0 needs a cap of %g\n", ps_result_minimum_memory(result, 0));
        return;
    }
    printf("%g ms, at most %.1f%% above the optimum; 1F1B takes %g ms\n",
           ps_result_figure(result, PS_FIGURE_SPAN), 100 * ps_result_figure(result, PS_FIGURE_GAP),
           ps_timing_figure(baseline, PS_FIGURE_SPAN));
    print_schedule(ps_result_schedule(result));
}

int main(void) {
    ps_workload *workload = NULL;
    ps_options *options = NULL;
    ps_result *result = NULL;
    ps_schedule *one_f_one_b = NULL;
    ps_timing *baseline = NULL;
    ps_error err;

    /* PS_OK is 0, so || stops at the first failure. */
    int failed = ps_workload_create(workload_json, &workload, &err) ||
                 ps_options_create(&options, &err) ||
                 ps_options_set_number(options, "effort", 0.5, &err);
    ps_options_set_callbacks(options, show_progress, NULL, stderr);
    failed = failed || ps_solve(workload, options, &result, &err) ||
             ps_schedule_create_named(workload, "1f1b", &one_f_one_b, &err) ||
             ps_simulate(workload, one_f_one_b, &baseline, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    else
        print_answer(result, baseline);

    ps_timing_destroy(baseline);
    ps_schedule_destroy(one_f_one_b);
    ps_result_destroy(result);
    ps_options_destroy(options);
    ps_workload_destroy(workload);
    return failed;
}
