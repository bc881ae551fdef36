#include <math.h>

#include "solver/bounds.h"
#include "solver/exact.h"
#include "solver/exact/search.h"
#include "tests/support/exhaustive.h"
#include "tests/support/proofs.h"
#include "tests/support/testing.h"
#include "tests/support/workloads.h"

#define MAX_RANKS 8

static void require_at_most(double bound, double time, const char *name, int seed) {
    test_require(bound <= time * (1 + 1e-9), "seed %d: %s gives %.12g, but a schedule takes %.12g",
                 seed, name, bound, time);
}

static void check_windows(const ps_route *route, const ps_windows *windows, double time, int seed) {
    for (int at = 0; at < route->count * route->graph->microbatches; at++)
        require_at_most(windows->head[at] + windows->tail[at], time, "a window", seed);
}

/* One relaxation drawn at random, at a random width and budget. */
static void check_relaxation(const ps_route *route, const ps_windows *windows, double time,
                             ps_random *random, int seed) {
    ps_detail keep[MAX_RANKS];
    for (int rank = 0; rank < route->graph->ranks; rank++)
        keep[rank] = (ps_detail)ps_random_below(random, 3);
    keep[ps_random_below(random, route->graph->ranks)] = PS_KEEP_WHOLE;
    ps_search search = {.aim = ps_random_below(random, 4) ? PS_AIM_BOUND : PS_AIM_OBJECTIVE,
                        .upper = ps_random_below(random, 2) ? 1.05 * time : INFINITY,
                        .width = 1 << ps_random_below(random, 9),
                        .ticks = ps_random_below(random, 4) ? 3000000 : 5000};
    ps_error err;
    ps_shop shop;
    ps_search_result found;
    assert_ok(
        ps_shop_init(&shop, route, windows, keep, (ps_direction)ps_random_below(random, 2), &err),
        &err);
    assert_ok(ps_search_run(&shop, &search, &found, &err), &err);
    require_at_most(found.bound, time, "a relaxation", seed);
    ps_shop_release(&shop);
}

/* `time` is that of some schedule. The provers are told of a slower one, so that they can err. */
static void check_bounds(const ps_graph *graph, double time, int seed) {
    ps_error err;
    ps_route route;
    ps_windows windows;
    assert_ok(ps_route_init(&route, graph, &err), &err);
    assert_ok(ps_windows_init(&windows, &route, &route.arena, &err), &err);
    assert_ok(ps_ramps_narrow(&windows, &route, &err), &err);
    check_windows(&route, &windows, time, seed);
    ps_random random = {(uint64_t)seed};
    for (int i = 0; i < 4; i++)
        check_relaxation(&route, &windows, time, &random, seed);
    ps_route_release(&route);

    ps_verdict verdict;
    ps_challenge challenge = {.graph = graph, .upper = 1.1 * time, .ticks = 3000000};
    assert_ok(ps_bound_deep(&challenge, &verdict, &err), &err);
    require_at_most(verdict.bound, time, verdict.name, seed);
}

static void check_tiny_cases(int rounds, int max_actions, bool modules) {
    for (int seed = 0; seed < rounds; seed++) {
        test_case c = test_case_random((uint64_t)seed, max_actions, modules);
        check_bounds(c.graph, test_exhaustive(c.graph), seed);
        test_case_free(&c);
    }
}

static void never_pass_the_exhaustive_optimum(void **state) {
    (void)state;
    check_tiny_cases(test_rounds(300), 22, false);
}

static void hold_with_an_encoder_and_a_generator(void **state) {
    (void)state;
    check_tiny_cases(test_rounds(100), 9, true);
}

static void never_pass_a_checked_schedule_of_a_medium_workload(void **state) {
    (void)state;
    int rounds = test_rounds(60), optimal = 0;
    for (int seed = 0; seed < rounds; seed++) {
        test_case c = test_case_random((uint64_t)seed, 60 + 40 * (seed % 3), false);
        ps_error err;
        ps_verdict verdict;
        ps_challenge challenge = {.graph = c.graph, .upper = INFINITY, .ticks = 10000000};
        assert_ok(ps_exact_prove(&challenge, &verdict, &err), &err);
        if (verdict.schedule) {
            double time = test_case_time(&c, verdict.schedule);
            require_at_most(verdict.bound, time, verdict.name, seed);
            check_bounds(c.graph, time, seed);
            optimal += test_is_close(verdict.bound, time, 1e-9);
        }
        ps_schedule_free(verdict.schedule);
        test_case_free(&c);
    }
    assert_true(optimal > rounds / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(never_pass_the_exhaustive_optimum),
        cmocka_unit_test(hold_with_an_encoder_and_a_generator),
        cmocka_unit_test(never_pass_a_checked_schedule_of_a_medium_workload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
