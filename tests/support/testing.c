#include "tests/support/testing.h"

#include <math.h>

bool test_is_close(double actual, double expected, double relative) {
    return actual == expected ||
           (isfinite(actual - expected) &&
            fabs(actual - expected) <= relative * ps_max(fabs(actual), fabs(expected)));
}
