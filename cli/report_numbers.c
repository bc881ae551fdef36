/* The figures of cli/report.h, as short texts. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "cli/report.h"

cli_text cli_format(const char *format, ...) {
    cli_text out;
    va_list values;
    va_start(values, format);
    vsnprintf(out.text, sizeof out.text, format, values);
    va_end(values);
    return out;
}

static cli_text plain(double value) {
    return cli_format(fabs(value) >= 1e7 && fabs(value) < 1e15 ? "%.0f" : "%.7g", value);
}

cli_text cli_time(const ps_workload *workload, double time) {
    if (!workload->time_in_ms)
        return plain(time);
    if (time >= 1e4)
        return cli_format("%.6g s", time / 1e3);
    return time >= 1 || time <= 0 ? cli_format("%.6g ms", time) : cli_format("%.6g us", time * 1e3);
}

/* Four significant digits, in the largest unit that leaves at least 1. */
static cli_text bytes_rounded(double bytes, double (*rounding)(double)) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    int unit = 0;
    for (; fabs(bytes) >= 1024 && unit < PS_COUNT(units) - 1; unit++)
        bytes /= 1024;
    double scale = fabs(bytes) < 10 ? 1000 : fabs(bytes) < 100 ? 100 : fabs(bytes) < 1000 ? 10 : 1;
    return cli_format("%s %s", plain(rounding(bytes * scale) / scale).text, units[unit]);
}

cli_text cli_bytes(double bytes) {
    return bytes_rounded(bytes, round);
}

cli_text cli_memory(const ps_workload *workload, double memory) {
    if (isinf(memory))
        return cli_format("none");
    return workload->memory_in_bytes ? cli_bytes(memory) : plain(memory);
}

cli_text cli_cap(const ps_workload *workload) {
    const ps_values *limit = &workload->memory_limit;
    return limit->count ? cli_format("per rank") : cli_memory(workload, limit->single);
}

cli_text cli_shape(const ps_workload *workload) {
    return cli_format("%d rank%s, %d microbatch%s", workload->ranks,
                      workload->ranks == 1 ? "" : "s", workload->microbatches,
                      workload->microbatches == 1 ? "" : "es");
}

static double round_up(double value) {
    return ceil(value * (1 - PS_MEMORY_TOLERANCE / 2));
}

cli_text cli_needed_memory(const ps_workload *workload, double memory) {
    if (workload->memory_in_bytes)
        return bytes_rounded(memory, round_up);
    double scale = memory > 0 ? pow(10, 6 - floor(log10(memory))) : 1;
    return plain(round_up(memory * scale) / scale);
}

cli_text cli_smallest_cap(const ps_result *result) {
    double most = 0;
    for (int rank = 0; rank < result->workload->ranks; rank++)
        most = ps_max(most, result->minimum_memory[rank]);
    return cli_needed_memory(result->workload, most);
}

cli_text cli_percent(double share) {
    if (!isfinite(share))
        return cli_format("-");
    return cli_format("%.2f%%", fabs(share) < 5e-5 ? 0 : 100 * share);
}

cli_text cli_placement(const ps_layout *layout) {
    ps_placement placement = ps_layout_placement(layout);
    const char *name = ps_placement_name(placement);
    if (placement == PS_PLACE_EXPLICIT)
        return cli_format("%s, %d stages", name, layout->stages);
    if (placement == PS_PLACE_LINEAR)
        return cli_format("%s", name);
    return cli_format("%s, %d chunks", name, layout->stages / layout->ranks);
}

cli_text cli_certificate(const ps_result *result) {
    if (result->outcome != PS_FEASIBLE)
        return cli_format("%s", ps_outcome_name(result->outcome));
    double gap = ps_result_gap(result);
    if (!isfinite(gap))
        return cli_format("no bound");
    return cli_format("gap %s", gap < 1e-4 ? "<0.01%" : cli_percent(gap).text);
}
