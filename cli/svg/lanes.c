#include "cli/svg/lanes.h"

#include <math.h>

enum { MAX_LANES = 64, MIN_PITCH = 6, LABEL_PITCH = 11 };
#define MIN_ACTION_WIDTH 1.5

cli_svg_lanes cli_svg_lanes_fit(const ps_replay *replay, cli_svg_scale time, int pitch, int room) {
    int ranks = replay->graph->ranks;
    cli_svg_lanes lanes = {.replay = replay, .time = time};
    lanes.stride = (ranks + MAX_LANES - 1) / MAX_LANES;
    lanes.count = (ranks + lanes.stride - 1) / lanes.stride;
    lanes.pitch = ps_imax(MIN_PITCH, ps_imin(pitch, room / lanes.count));
    lanes.height = lanes.pitch - (lanes.pitch >= 26 ? 4 : lanes.pitch >= 12 ? 2 : 1);
    lanes.labelled = lanes.pitch >= LABEL_PITCH ? 1 : 4;
    return lanes;
}

double cli_svg_action_width(const cli_svg_lanes *lanes) {
    const ps_replay *replay = lanes->replay;
    double busy = 0;
    int count = 0;
    for (int i = 0; i < replay->count; i++) {
        busy += replay->steps[i].duration;
        count += replay->steps[i].duration > 0;
    }
    if (count == 0)
        return lanes->time.length;
    return busy / count / (lanes->time.to - lanes->time.from) * lanes->time.length;
}

bool cli_svg_lanes_dense(const cli_svg_lanes *lanes) {
    return cli_svg_action_width(lanes) < MIN_ACTION_WIDTH;
}

void cli_svg_draw_lanes(FILE *out, const cli_svg_lanes *lanes) {
    fputs("<g class=\"lanes\" fill=\"" CLI_SVG_IDLE "\">\n", out);
    for (int lane = 0; lane < lanes->count; lane++)
        fprintf(out,
                "<rect data-rank=\"%d\" x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%d\"/>\n",
                lane * lanes->stride, lanes->time.start, cli_svg_lane_top(lanes, lane),
                lanes->time.length, lanes->height);
    fputs("</g>\n", out);
}

void cli_svg_draw_rank_labels(FILE *out, const cli_svg_lanes *lanes) {
    cli_svg_font font = {lanes->pitch >= 14 ? 11 : 9, CLI_SVG_MUTED, CLI_SVG_END, false};
    for (int lane = 0; lane < lanes->count; lane += lanes->labelled) {
        double baseline = cli_svg_lane_top(lanes, lane) + lanes->height / 2.0 + font.size * 0.35;
        cli_svg_text(out, lanes->time.start - 6, baseline, font,
                     cli_format("rank %d", lane * lanes->stride).text);
    }
}

/* A line that leaves out the corners that would not show. */
typedef struct {
    FILE *out;
    bool started;
    double x, y;
    double resolution;
} trail;

static void trail_to(trail *line, double x, double y) {
    if (line->started && x - line->x < line->resolution)
        return;
    if (!line->started || y != line->y)
        fprintf(line->out, "%c%.1f %.1f", line->started ? 'L' : 'M', x, y);
    else
        fprintf(line->out, "H%.1f", x);
    *line = (trail){line->out, true, x, y, line->resolution};
}

/* The line runs under its actions, where it hides no number. */
static double path_y(const cli_svg_lanes *lanes, const ps_step *step) {
    return cli_svg_lane_top(lanes, step->rank / lanes->stride) +
           (lanes->height + lanes->pitch) / 2.0 - 0.5;
}

void cli_svg_draw_critical_path(FILE *out, const cli_svg_lanes *lanes, const bool *on_path) {
    const ps_replay *replay = lanes->replay;
    bool dense = cli_svg_lanes_dense(lanes);
    trail line = {.out = out, .resolution = dense || lanes->stride > 1 ? 0.5 : 0};
    fprintf(out, "<path class=\"critical-path\" " CLI_SVG_PATH_STROKE " stroke-width=\"%g\" d=\"",
            dense || lanes->pitch < 20 ? 1.2 : 1.8);
    for (int i = 0; i < replay->count; i++) {
        const ps_step *step = &replay->steps[replay->order[i]];
        if (!on_path[replay->order[i]] || !cli_svg_lanes_show(lanes, step) || step->duration == 0)
            continue;
        double y = path_y(lanes, step);
        if (!line.started || y != line.y)
            trail_to(&line, cli_svg_lanes_x(lanes, step->start), y);
        trail_to(&line, cli_svg_lanes_x(lanes, step->end), y);
    }
    fputs("\"/>\n", out);
}
