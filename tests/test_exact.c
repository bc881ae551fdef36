#include <math.h>

#include "model/check.h"
#include "solver/exact.h"
#include "tests/support/exhaustive.h"
#include "tests/support/proofs.h"
#include "tests/support/testing.h"
#include "tests/support/workloads.h"

static ps_verdict prove(const test_case *c, double upper, int64_t ticks) {
    ps_error err;
    ps_verdict verdict;
    ps_challenge challenge = {.graph = c->graph, .upper = upper, .ticks = ticks};
    assert_ok(ps_exact_prove(&challenge, &verdict, &err), &err);
    return verdict;
}

static void check_optimum(const test_case *c, double optimum, int seed) {
    ps_verdict verdict = prove(c, INFINITY, INT64_MAX);
    test_require(verdict.schedule && test_is_close(verdict.bound, optimum, 1e-9),
                 "seed %d: proved %.12g, but the optimum is %.12g", seed, verdict.bound, optimum);
    assert_close(test_case_time(c, verdict.schedule), optimum);
    ps_schedule_free(verdict.schedule);

    verdict = prove(c, optimum, INT64_MAX);
    assert_null(verdict.schedule);
    assert_close(verdict.bound, optimum);
}

static void finds_the_exhaustive_optimum(void **state) {
    (void)state;
    for (int seed = 0; seed < test_rounds(400); seed++) {
        test_case c = test_case_random((uint64_t)seed, 24, false);
        check_optimum(&c, test_exhaustive(c.graph), seed);
        test_case_free(&c);
    }
}

static void microbatch_order_loses_nothing(void **state) {
    (void)state;
    for (int seed = 0; seed < test_rounds(100); seed++) {
        test_case c = test_case_random((uint64_t)seed, 14, false);
        check_optimum(&c, test_exhaustive_any_order(c.graph), seed);
        test_case_free(&c);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_exhaustive_optimum),
        cmocka_unit_test(microbatch_order_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
