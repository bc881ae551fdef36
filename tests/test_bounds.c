#include "solver/bounds.h"
#include "solver/bounds/quick.h"
#include "tests/support/exhaustive.h"
#include "tests/support/proofs.h"
#include "tests/support/testing.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quick_bounds_never_pass_the_optimum),
        cmocka_unit_test(quick_bounds_hold_with_an_encoder_and_a_generator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
