/* A hue per kind and a shade per chunk, which stay apart under colour blindness. */
#ifndef PS_CLI_SVG_PALETTE_H
#define PS_CLI_SVG_PALETTE_H

#include "model/graph.h"

/* More chunks than shades reuse them in turn. */
#define CLI_SVG_SHADES 4

typedef struct cli_svg_colour {
    char fill[8];
    const char *text; /* legible on the fill */
} cli_svg_colour;

/* Shades run from 0, the darkest, to CLI_SVG_SHADES - 1. */
static inline int cli_svg_paint(ps_kind kind, int shade) {
    return (int)kind * CLI_SVG_SHADES + shade;
}
/* The shade of a chunk, when the busiest rank has `chunks` of them. */
int cli_svg_shade(int chunk, int chunks);
int cli_svg_chunk_count(const ps_graph *graph);
cli_svg_colour cli_svg_paint_colour(int paint);

/* "input gradient" */
const char *cli_svg_kind_meaning(ps_kind kind);

#endif
