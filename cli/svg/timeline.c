/* The layout of the three kinds of timeline: one schedule, several stacked, and a page's view. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "cli/svg/lanes.h"
#include "cli/svg/page.h"
#include "cli/svg/palette.h"
#include "cli/svg/svg.h"

enum { WIDTH = 1200, LEFT = 62, RIGHT = 28, SECTION_GAP = 10, DETAIL_GAP = 28 };
enum { TITLE_BYTES = 48, NOTE_BYTES = 64 };
/* The most that a lane may take, and that all the lanes of a block should. */
enum { PITCH = 30, ROOM = 448, STACKED_PITCH = 20, STACKED_ROOM = 256 };
enum { MEMORY_PITCH = 24, MEMORY_ROOM = 384 };
enum { DETAIL_ACTION_WIDTH = 5, MAX_DETAIL_ZOOM = 1000000 };

typedef struct {
    cli_svg_page page;
    const ps_workload *workload;
    bool *on_path; /* NULL for no critical path */
} figure;

static cli_svg_scale time_scale(double from, double to, double width, double right_margin) {
    return (cli_svg_scale){from, to > from ? to : from + 1, LEFT, width - LEFT - right_margin};
}

static double memory_margin(const ps_replay *replay, const ps_workload *workload) {
    return ps_max(RIGHT, cli_svg_memory_label_width(replay, workload) + 10);
}

static cli_text describe(const ps_workload *workload, const ps_replay *replay) {
    double peak = gsl_stats_max(replay->peak_memory, 1, (size_t)replay->graph->ranks);
    ps_objective objective = workload->objective;
    return cli_format("%s %s · bubble %.1f%% · peak memory %s%s", ps_objective_name(objective),
                      cli_time(workload, ps_figures_value(replay->figures, objective)).text,
                      100 * ps_max(0, ps_bubble_rate(replay->figures, objective)),
                      cli_memory(workload, peak).text,
                      ps_replay_fits(replay) ? "" : " (over the cap)");
}

static void draw_title(figure *fig, const cli_svg_schedule *schedule, double x, double size) {
    char details[2 * sizeof(cli_text) + 8];
    bool noted = schedule->note && *schedule->note;
    snprintf(details, sizeof details, "%s%s%s", describe(fig->workload, schedule->replay).text,
             noted ? " · " : "", noted ? cli_svg_shorten(schedule->note, NOTE_BYTES).text : "");
    cli_svg_heading(&fig->page, x, size, cli_svg_shorten(schedule->title, TITLE_BYTES).text,
                    details);
}

static void draw_kind_key(cli_svg_page *page, ps_kind kind, int chunks) {
    int shades = kind < PS_STAGE_KINDS ? ps_imin(chunks, CLI_SVG_SHADES) : 1;
    cli_text name = cli_format("%s %s", ps_kind_name(kind), cli_svg_kind_meaning(kind));
    cli_svg_box box = cli_svg_legend_key(page, 11.0 * shades, name.text);
    box.width /= shades;
    for (int chunk = 0; chunk < shades; chunk++) {
        int paint = cli_svg_paint(kind, cli_svg_shade(chunk, shades));
        cli_svg_rect(page->out, box, cli_svg_paint_colour(paint).fill);
        box.x += box.width;
    }
}

static void draw_line_key(cli_svg_page *page, const char *text, const char *stroke) {
    cli_svg_box box = cli_svg_legend_key(page, 18, text);
    double y = box.y + box.height / 2;
    cli_svg_line(page->out, box.x, y, box.x + box.width, y, stroke);
}

static void draw_kind_keys(cli_svg_page *page, const cli_svg_schedule *schedules, int count) {
    int chunks[PS_KINDS] = {0}, most = 0;
    for (int i = 0; i < count; i++) {
        const ps_replay *replay = schedules[i].replay;
        int own = cli_svg_chunk_count(replay->graph);
        for (int step = 0; step < replay->count; step++) {
            ps_kind kind = replay->steps[step].action.kind;
            chunks[kind] = ps_imax(chunks[kind], own);
        }
        most = ps_imax(most, own);
    }
    for (int kind = 0; kind < PS_KINDS; kind++)
        if (chunks[kind])
            draw_kind_key(page, (ps_kind)kind, chunks[kind]);
    if (most > 1)
        cli_svg_legend_key(page, 0, "lighter: a later chunk");
}

/* Says what a block of lanes leaves out, if anything. */
static cli_text describe_lanes(const ps_workload *workload, const cli_svg_lanes *lanes) {
    cli_text sample = cli_format(", one rank in %d shown", lanes->stride);
    return cli_format("%s%s%s", cli_shape(workload).text, lanes->stride > 1 ? sample.text : "",
                      cli_svg_lanes_dense(lanes)
                          ? " · actions are too many to draw singly, so a lane's height is "
                            "shared among the kinds by their time"
                          : "");
}

static ps_status draw_block(figure *fig, cli_svg_lanes lanes, bool labelled, ps_error *err) {
    FILE *out = fig->page.out;
    lanes.top = round(fig->page.y);
    cli_svg_draw_lanes(out, &lanes);
    if (labelled)
        cli_svg_draw_rank_labels(out, &lanes);
    PS_TRY(cli_svg_draw_actions(out, &lanes, err));
    if (fig->on_path)
        cli_svg_draw_critical_path(out, &lanes, fig->on_path);
    fig->page.y = cli_svg_lanes_bottom(&lanes);
    return PS_OK;
}

static void draw_axis(figure *fig, const cli_svg_scale *time) {
    cli_svg_page *page = &fig->page;
    cli_svg_axis(page->out, time, page->y + 3);
    if (time->start == LEFT)
        cli_svg_text(page->out, LEFT - 14, page->y + 19,
                     (cli_svg_font){11, CLI_SVG_MUTED, CLI_SVG_END, false},
                     fig->workload->time_in_ms ? "ms" : "time");
    page->y += 3 + CLI_SVG_AXIS_HEIGHT;
}

static void draw_memory_block(figure *fig, const ps_replay *replay, cli_svg_scale time) {
    cli_svg_page *page = &fig->page;
    page->y += SECTION_GAP;
    cli_svg_heading(page, LEFT, 12, "Memory",
                    cli_svg_has_cap(replay) ? "against the cap (dashed); peak / cap on the right"
                                            : "with each rank's peak on the right");
    cli_svg_lanes lanes = cli_svg_lanes_fit(replay, time, MEMORY_PITCH, MEMORY_ROOM);
    lanes.top = round(page->y);
    cli_svg_draw_lanes(page->out, &lanes);
    cli_svg_draw_rank_labels(page->out, &lanes);
    cli_svg_draw_memory(page->out, &lanes, fig->workload);
    page->y = cli_svg_lanes_bottom(&lanes);
}

/* The two ends of a dense timeline, where the bubbles are, enlarged side by side. */
static ps_status draw_details(figure *fig, const cli_svg_lanes *whole, ps_error *err) {
    cli_svg_lanes lanes = *whole;
    cli_svg_scale *time = &lanes.time;
    time->length = (whole->time.length - DETAIL_GAP) / 2;
    double zoom = ps_min(DETAIL_ACTION_WIDTH / cli_svg_action_width(whole), MAX_DETAIL_ZOOM);
    double shown = whole->time.to / zoom * time->length / whole->time.length;
    double top = fig->page.y + SECTION_GAP;
    for (int side = 0; side < 2; side++) {
        time->from = side ? whole->time.to - shown : 0;
        time->to = time->from + shown;
        time->start = LEFT + side * (time->length + DETAIL_GAP);
        fig->page.y = top;
        cli_svg_heading(&fig->page, time->start, 12, side ? "End" : "Start",
                        cli_format("enlarged %.0f times", zoom).text);
        PS_TRY(draw_block(fig, lanes, side == 0, err));
        draw_axis(fig, time);
    }
    return PS_OK;
}

static ps_status find_critical_path(figure *fig, const ps_replay *replay, ps_error *err) {
    fig->on_path = PS_NEW(bool, replay->count);
    if (!fig->on_path)
        return PS_FAIL_NOMEM(err);
    ps_replay_critical_path(replay, fig->on_path);
    return PS_OK;
}

static void draw_caption(figure *fig, const cli_svg_lanes *lanes) {
    fig->page.y += 8;
    cli_svg_text(fig->page.out, CLI_SVG_MARGIN, fig->page.y + 4,
                 (cli_svg_font){12, CLI_SVG_MUTED, CLI_SVG_START, false},
                 describe_lanes(fig->workload, lanes).text);
    fig->page.y += 12;
}

static ps_status draw_single(figure *fig, const cli_svg_schedule *schedule, ps_error *err) {
    const ps_replay *replay = schedule->replay;
    cli_svg_scale time =
        time_scale(0, replay->figures.makespan, WIDTH, memory_margin(replay, fig->workload));
    cli_svg_lanes lanes = cli_svg_lanes_fit(replay, time, PITCH, ROOM);
    PS_TRY(find_critical_path(fig, replay, err));
    fig->page.y = CLI_SVG_MARGIN - 4;
    draw_title(fig, schedule, CLI_SVG_MARGIN, 16);
    draw_caption(fig, &lanes);
    draw_kind_keys(&fig->page, schedule, 1);
    draw_line_key(&fig->page, "critical path", CLI_SVG_PATH_STROKE " stroke-width=\"1.8\"");
    fig->page.y += SECTION_GAP;
    PS_TRY(draw_block(fig, lanes, true, err));
    draw_memory_block(fig, replay, time);
    draw_axis(fig, &time);
    if (cli_svg_lanes_dense(&lanes))
        PS_TRY(draw_details(fig, &lanes, err));
    fig->page.y += SECTION_GAP;
    return PS_OK;
}

ps_status cli_svg_timeline(FILE *out, const ps_workload *workload, const cli_svg_schedule *schedule,
                           ps_error *err) {
    figure fig = {.workload = workload};
    PS_TRY(cli_svg_page_open(&fig.page, WIDTH, err));
    ps_status status = draw_single(&fig, schedule, err);
    free(fig.on_path);
    return cli_svg_page_close(&fig.page, out, schedule->title, status, err);
}

static ps_status draw_stack(figure *fig, const cli_svg_schedule *schedules, int count,
                            ps_error *err) {
    double longest = 0;
    for (int i = 0; i < count; i++)
        longest = ps_max(longest, schedules[i].replay->figures.makespan);
    cli_svg_scale time = time_scale(0, longest, WIDTH, RIGHT);
    cli_svg_lanes densest = cli_svg_lanes_fit(schedules->replay, time, STACKED_PITCH, STACKED_ROOM);
    for (int i = 1; i < count && !cli_svg_lanes_dense(&densest); i++)
        densest.replay = schedules[i].replay;
    fig->page.y = CLI_SVG_MARGIN - 4;
    cli_svg_heading(&fig->page, CLI_SVG_MARGIN, 16, "Schedules compared",
                    describe_lanes(fig->workload, &densest).text);
    draw_kind_keys(&fig->page, schedules, count);
    for (int i = 0; i < count; i++) {
        fig->page.y += SECTION_GAP;
        draw_title(fig, &schedules[i], LEFT, 13);
        PS_TRY(draw_block(fig,
                          cli_svg_lanes_fit(schedules[i].replay, time, STACKED_PITCH, STACKED_ROOM),
                          true, err));
    }
    draw_axis(fig, &time);
    fig->page.y += SECTION_GAP;
    return PS_OK;
}

ps_status cli_svg_timelines(FILE *out, const ps_workload *workload,
                            const cli_svg_schedule *schedules, int count, ps_error *err) {
    if (count < 1)
        return PS_FAIL(err, PS_ERR_INPUT, "there is no schedule to draw");
    figure fig = {.workload = workload};
    PS_TRY(cli_svg_page_open(&fig.page, WIDTH, err));
    ps_status status = draw_stack(&fig, schedules, count, err);
    return cli_svg_page_close(&fig.page, out, "Schedules compared", status, err);
}

static ps_status draw_view(figure *fig, const ps_replay *replay, const cli_svg_view *view,
                           ps_error *err) {
    /* The margin is the same for every schedule, so that views of one stretch line up. */
    double margin = !view->memory ? RIGHT : fig->workload->memory_in_bytes ? 132 : 84;
    cli_svg_scale time = time_scale(view->from, view->to, view->width, margin);
    if (view->critical_path)
        PS_TRY(find_critical_path(fig, replay, err));
    fig->page.y = 2;
    PS_TRY(draw_block(fig, cli_svg_lanes_fit(replay, time, PITCH - 4, ROOM), true, err));
    if (view->memory)
        draw_memory_block(fig, replay, time);
    draw_axis(fig, &time);
    return PS_OK;
}

ps_status cli_svg_timeline_view(FILE *out, const ps_workload *workload, const ps_replay *replay,
                                const cli_svg_view *view, ps_error *err) {
    figure fig = {.workload = workload};
    PS_TRY(cli_svg_page_open(&fig.page, view->width, err));
    ps_status status = draw_view(&fig, replay, view, err);
    free(fig.on_path);
    return cli_svg_page_close(&fig.page, out, NULL, status, err);
}
