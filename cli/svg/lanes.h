/* A block of lanes, one per rank, over a stretch of time. The output grows with the pixels that it
 * covers, not with the number of actions. */
#ifndef PS_CLI_SVG_LANES_H
#define PS_CLI_SVG_LANES_H

#include "cli/svg/canvas.h"

typedef struct cli_svg_lanes {
    const ps_replay *replay;
    cli_svg_scale time;
    double top;
    int pitch;  /* from the top of one lane to the next */
    int height; /* of a lane, without the space below it */
    int stride; /* lane i shows rank i * stride */
    int count;
    int labelled; /* one lane in this many has room for text beside it */
} cli_svg_lanes;

/* Lanes of at most `pitch`, thinner when they would take more than `room` in all. */
cli_svg_lanes cli_svg_lanes_fit(const ps_replay *replay, cli_svg_scale time, int pitch, int room);

static inline double cli_svg_lane_top(const cli_svg_lanes *lanes, int lane) {
    return lanes->top + lane * lanes->pitch;
}
static inline double cli_svg_lanes_bottom(const cli_svg_lanes *lanes) {
    return cli_svg_lane_top(lanes, lanes->count);
}
/* The position of a time, held within the lanes. */
static inline double cli_svg_lanes_x(const cli_svg_lanes *lanes, double time) {
    return cli_svg_position(&lanes->time, ps_min(ps_max(time, lanes->time.from), lanes->time.to));
}
static inline bool cli_svg_lanes_show(const cli_svg_lanes *lanes, const ps_step *step) {
    return step->end > lanes->time.from && step->start < lanes->time.to;
}

/* The width in pixels of an average action. */
double cli_svg_action_width(const cli_svg_lanes *lanes);
/* Whether actions are too thin to draw singly, so that lanes show each kind's share of the time. */
bool cli_svg_lanes_dense(const cli_svg_lanes *lanes);

/* The empty lanes. Each is a rect with a data-rank, for a page to point at. */
void cli_svg_draw_lanes(FILE *out, const cli_svg_lanes *lanes);
/* Left of the lanes. */
void cli_svg_draw_rank_labels(FILE *out, const cli_svg_lanes *lanes);
/* `on_path` is from ps_replay_critical_path. */
#define CLI_SVG_PATH_STROKE "stroke=\"#000\" stroke-linejoin=\"round\" fill=\"none\""
void cli_svg_draw_critical_path(FILE *out, const cli_svg_lanes *lanes, const bool *on_path);

/* In actions.c. */
ps_status cli_svg_draw_actions(FILE *out, const cli_svg_lanes *lanes, ps_error *err);

/* In memory.c. Each rank's peak and cap are written right of its lane. */
#define CLI_SVG_MEMORY_FILL "#9aa7b8"
#define CLI_SVG_CAP_STROKE                                                                         \
    "stroke=\"" CLI_SVG_ALERT "\" stroke-width=\".9\" stroke-dasharray=\"4 3\""
void cli_svg_draw_memory(FILE *out, const cli_svg_lanes *lanes, const ps_workload *workload);
/* The room that those figures need. */
double cli_svg_memory_label_width(const ps_replay *replay, const ps_workload *workload);
bool cli_svg_has_cap(const ps_replay *replay);

#endif
