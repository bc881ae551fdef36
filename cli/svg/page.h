/* A picture that is laid out from the top down, and whose height is known only at its end. */
#ifndef PS_CLI_SVG_PAGE_H
#define PS_CLI_SVG_PAGE_H

#include "cli/svg/canvas.h"

typedef struct cli_svg_page {
    FILE *out; /* holds the drawing back until the page is closed */
    char *body;
    size_t size;
    double width;
    double y;        /* below everything drawn so far */
    double legend_x; /* where the next key goes; 0 outside a legend */
} cli_svg_page;

ps_status cli_svg_page_open(cli_svg_page *page, double width, ps_error *err);
/* Writes the document if `status`, the drawing's, is PS_OK, and releases the page. */
ps_status cli_svg_page_close(cli_svg_page *page, FILE *out, const char *title, ps_status status,
                             ps_error *err);

/* A line with a bold title and plain details after it, from `x`. Returns where it ends. */
double cli_svg_heading(cli_svg_page *page, double x, double size, const char *title,
                       const char *details);

/* Writes one entry of a legend, wrapping as needed, and returns the box for its symbol. */
cli_svg_box cli_svg_legend_key(cli_svg_page *page, double symbol_width, const char *text);

#endif
