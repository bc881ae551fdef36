#include <math.h>

#include "solver/bounds.h"
#include "solver/bounds/knapsack.h"
#include "solver/bounds/quick.h"
#include "tests/support/exhaustive.h"
#include "tests/support/proofs.h"
#include "tests/support/testing.h"
#include "tests/support/workloads.h"

/* Returns whether one of them is tight. */
static bool check_quick_bounds(const ps_graph *graph, double optimum, int seed) {
    ps_error err;
    ps_route route;
    assert_ok(ps_route_init(&route, graph, &err), &err);
    bool tight = false;
    for (int i = 0; i < PS_QUICK_BOUNDS; i++) {
        double bound = 0;
        assert_ok(ps_quick_bounds[i].find(&route, &bound, &err), &err);
        bound = ps_lattice_ceil(route.times, bound);
        test_require(bound <= optimum * (1 + 1e-9), "seed %d: %s gives %.12g, the optimum is %.12g",
                     seed, ps_quick_bounds[i].name, bound, optimum);
        tight |= bound >= optimum * (1 - 1e-9);
    }
    ps_route_release(&route);
    return tight;
}

static void check_random_cases(int rounds, int max_actions, bool modules) {
    int tight = 0;
    for (int seed = 0; seed < rounds; seed++) {
        test_case c = test_case_random((uint64_t)seed, max_actions, modules);
        tight += check_quick_bounds(c.graph, test_exhaustive(c.graph), seed);
        test_case_free(&c);
    }
    assert_true(tight > rounds / 3);
}

static void quick_bounds_never_pass_the_optimum(void **state) {
    (void)state;
    check_random_cases(test_rounds(400), 20, false);
}

static void quick_bounds_hold_with_an_encoder_and_a_generator(void **state) {
    (void)state;
    check_random_cases(test_rounds(100), 9, true);
}

static void each_bound_matches_the_worked_example(void **state) {
    (void)state;
    static const double by_hand[PS_QUICK_BOUNDS] = {30, 35, 37, 33};
    test_case c = test_case_worked_example();
    ps_error err;
    ps_route route;
    assert_ok(ps_route_init(&route, c.graph, &err), &err);
    for (int i = 0; i < PS_QUICK_BOUNDS; i++) {
        double bound = 0;
        assert_ok(ps_quick_bounds[i].find(&route, &bound, &err), &err);
        assert_close(bound, by_hand[i]);
    }
    ps_route_release(&route);
    ps_verdict verdict = test_prove(ps_bound_quick, c.graph, 0, 0);
    assert_close(verdict.bound, 37);
    assert_string_equal(verdict.name, "warm-up and cool-down");
    test_case_free(&c);
}

static double quick_bound(ps_workload *workload) {
    test_case c = test_case_of(workload);
    double bound = test_prove(ps_bound_quick, c.graph, 0, 0).bound;
    test_case_free(&c);
    return bound;
}

static double bound_with_cap(const char *cap) {
    return quick_bound(test_workload("{'ranks':2,'microbatches':2,'placement':'linear','forward':1,"
                                     "'backward':1,'activation':0.1,'memory_limit':%s}",
                                     cap));
}

static void a_cap_counts_as_the_checker_counts_it(void **state) {
    (void)state;
    assert_close(bound_with_cap("0.2"), 6);
    assert_close(bound_with_cap("0.1999999999"), 6);
    assert_close(bound_with_cap("0.199999"), 8);
}

static void an_input_gradient_that_cannot_fit_runs_fused(void **state) {
    (void)state;
    const char *format =
        "{'ranks':3,'microbatches':1,'placement':'linear','forward':1,'retained':5,"
        "'backward_input':1,'backward_weight':1,'memory_limit':%d}";
    assert_close(quick_bound(test_workload(format, 5)), 7);
    assert_close(quick_bound(test_workload(format, 4)), 9);
}

static void extreme_shapes_get_their_bound(void **state) {
    (void)state;
    const char *format = "{'ranks':%d,'chunks':%d,'microbatches':%d,'placement':'interleaved',"
                         "'forward':1,'backward':2,'memory_limit':1}";
    /* A cap of 1 leaves one chunk per rank one microbatch at a time. */
    assert_close(quick_bound(test_workload(format, 1024, 1, 8)), 8 * 1024 * 3);
    assert_close(quick_bound(test_workload(format, 2, 512, 1)), 6);
    assert_close(quick_bound(test_workload(format, 1, 512, 16)), 48);
}

static ps_lattice lattice_of(double a, double b) {
    ps_lattice lattice = {0};
    ps_lattice_add(&lattice, a);
    ps_lattice_add(&lattice, b);
    return lattice;
}

static void a_lattice_rounds_only_what_is_off_it(void **state) {
    (void)state;
    assert_close(lattice_of(18.522, 0.601).step, 0.001);
    assert_close(lattice_of(6e9, 0).step, 6e9);
    assert_close(ps_lattice_ceil(lattice_of(0.4, 0.6), 1.01), 1.2);
    assert_close(ps_lattice_floor(lattice_of(0.4, 0.6), 1.19), 1);
    assert_close(ps_lattice_ceil(lattice_of(0.4, 0.6), 1 + 1e-13), 1);
    assert_close(ps_lattice_floor(lattice_of(0.4, 0.6), 1 - 1e-13), 1);
    assert_true(lattice_of(1, sqrt(2)).dense);
    assert_true(lattice_of(1, 1 + 1e-10).dense);
    assert_true(lattice_of(1, 1e-12).dense);
    assert_true(lattice_of(1e-12, 1).dense);
    assert_close(ps_lattice_ceil(lattice_of(1, sqrt(2)), 1.5), 1.5);
}

static double best_packing(const ps_item *items, int count, double room, int slots) {
    double best = 0;
    for (int n = 0; count > 0 && n <= items->limit && n * items->memory <= room; n++) {
        int left = slots - (items->takes_slot ? n : 0);
        if (left >= 0)
            best = fmax(best, n * items->work + best_packing(items + 1, count - 1,
                                                             room - n * items->memory, left));
    }
    return best;
}

static void the_knapsack_is_never_short(void **state) {
    (void)state;
    ps_random random = {1};
    for (int round = 0; round < test_rounds(1000); round++) {
        ps_item items[6];
        int count = 1 + ps_random_below(&random, PS_COUNT(items));
        for (int i = 0; i < count; i++) {
            items[i].work = ps_random_below(&random, 9);
            items[i].memory = ps_random_below(&random, 5);
            items[i].limit = ps_random_below(&random, 6);
            items[i].takes_slot = ps_random_below(&random, 2);
        }
        double room = ps_random_below(&random, 20);
        int slots = ps_random_below(&random, 8);
        double best = best_packing(items, count, room, slots);
        double found = ps_knapsack(items, count, room, slots);
        assert_true(count <= 2 ? found == best : found >= best);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quick_bounds_never_pass_the_optimum),
        cmocka_unit_test(quick_bounds_hold_with_an_encoder_and_a_generator),
        cmocka_unit_test(each_bound_matches_the_worked_example),
        cmocka_unit_test(a_cap_counts_as_the_checker_counts_it),
        cmocka_unit_test(an_input_gradient_that_cannot_fit_runs_fused),
        cmocka_unit_test(extreme_shapes_get_their_bound),
        cmocka_unit_test(a_lattice_rounds_only_what_is_off_it),
        cmocka_unit_test(the_knapsack_is_never_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
