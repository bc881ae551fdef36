#include "model/simulation/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Selection takes linear time; sorting every figure would cost about as much as the trials. */
static double percentile(double *values, size_t count, int percent) {
    size_t below = (count - 1) * (size_t)percent / 100;
    double share = (double)((count - 1) * (size_t)percent % 100) / 100;
    double low = gsl_stats_select(values, 1, count, below);
    return share > 0 ? low + share * (gsl_stats_select(values, 1, count, below + 1) - low) : low;
}

ps_statistics ps_statistics_of(double *values, int count) {
    size_t n = (size_t)count;
    double min, max;
    gsl_stats_minmax(&min, &max, values, 1, n);
    ps_statistics statistics = {count, min, 0, min, max, min, min, min, min};
    if (min == max)
        return statistics;
    statistics.mean = gsl_stats_mean(values, 1, n);
    statistics.std = gsl_stats_sd_with_fixed_mean(values, 1, n, statistics.mean);
    statistics.p50 = percentile(values, n, 50);
    statistics.p90 = percentile(values, n, 90);
    statistics.p95 = percentile(values, n, 95);
    statistics.p99 = percentile(values, n, 99);
    return statistics;
}

/* Two schedules that add the same durations in another order differ by rounding alone. */
static double difference_beyond_rounding(double a, double b) {
    return fabs(b - a) <= 1e-12 * ps_max(fabs(a), fabs(b)) ? 0 : b - a;
}

ps_difference ps_paired_difference(const double *a, const double *b, int count, double *scratch) {
    int less = 0;
    for (int i = 0; i < count; i++) {
        scratch[i] = difference_beyond_rounding(a[i], b[i]);
        less += scratch[i] < 0;
    }
    double mean = gsl_stats_mean(scratch, 1, (size_t)count);
    double margin = INFINITY;
    if (count > 1)
        margin = gsl_cdf_tdist_Pinv((1 + PS_CONFIDENCE) / 2, count - 1) *
                 gsl_stats_sd_m(scratch, 1, (size_t)count, mean) / sqrt(count);
    return (ps_difference){mean, mean - margin, mean + margin, (double)less / count};
}
