/* What every picture is made of: the document, text, numbers and axes. Lengths are pixels. */
#ifndef PS_CLI_SVG_CANVAS_H
#define PS_CLI_SVG_CANVAS_H

#include <stdio.h>

#include "cli/report.h"

#define CLI_SVG_INK "#1b1f24"
#define CLI_SVG_MUTED "#59636e"
#define CLI_SVG_RULE "#d5dae0"
#define CLI_SVG_IDLE "#f3f4f6"
#define CLI_SVG_ALERT "#b3261e"
#define CLI_SVG_MARGIN 16

typedef struct cli_svg_box {
    double x, y, width, height;
} cli_svg_box;

/* Maps `from`..`to` onto `start`..`start + length`; the length may be negative. */
typedef struct cli_svg_scale {
    double from, to;
    double start, length;
} cli_svg_scale;

static inline double cli_svg_position(const cli_svg_scale *scale, double value) {
    return scale->start + (value - scale->from) / (scale->to - scale->from) * scale->length;
}

/* In halves of the text's width. */
typedef enum { CLI_SVG_START, CLI_SVG_MIDDLE, CLI_SVG_END } cli_svg_anchor;

typedef struct cli_svg_font {
    double size;
    const char *colour;
    cli_svg_anchor anchor;
    bool bold;
} cli_svg_font;

/* `title` names the picture for screen readers and viewers; it may be NULL. */
void cli_svg_begin(FILE *out, double width, double height, const char *title);
void cli_svg_end(FILE *out);

void cli_svg_rect(FILE *out, cli_svg_box box, const char *colour);
/* `attributes` are written as they are, and give the stroke. */
void cli_svg_line(FILE *out, double x1, double y1, double x2, double y2, const char *attributes);
/* Whatever XML cannot hold, such as a control character or a stray byte, becomes '?'. */
void cli_svg_escape(FILE *out, const char *text);
/* `y` is the baseline. Returns about how wide the text is. */
double cli_svg_text(FILE *out, double x, double y, cli_svg_font font, const char *text);
double cli_svg_text_width(const char *text, cli_svg_font font);

/* The text, or its beginning and an ellipsis if it has more than `bytes`. */
cli_text cli_svg_shorten(const char *text, int bytes);

/* Round values within a scale, at least `spacing` pixels apart: tick i is (first + i) * step. */
typedef struct cli_svg_ticks {
    double first, step;
    int count;
} cli_svg_ticks;
cli_svg_ticks cli_svg_ticks_for(const cli_svg_scale *scale, double spacing);

static inline double cli_svg_tick(const cli_svg_ticks *ticks, int index) {
    return (ticks->first + index) * ticks->step;
}

/* A horizontal axis at `y`, with its numbers below. */
#define CLI_SVG_AXIS_HEIGHT 22
void cli_svg_axis(FILE *out, const cli_svg_scale *scale, double y);

#endif
