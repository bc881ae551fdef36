/* Finds room for the labels of a scatter plot. */
#ifndef PS_CLI_SVG_LABELS_H
#define PS_CLI_SVG_LABELS_H

#include "cli/svg/canvas.h"

/* What a label should stay clear of. The caller provides room in `taken` for all that is added. */
typedef struct cli_svg_space {
    cli_svg_box bounds;
    cli_svg_box *taken;
    int count;
} cli_svg_space;

static inline void cli_svg_space_take(cli_svg_space *space, cli_svg_box box) {
    space->taken[space->count++] = box;
}
/* Takes a line, as CLI_SVG_LINE_BOXES small boxes along it. */
#define CLI_SVG_LINE_BOXES 16
void cli_svg_space_take_line(cli_svg_space *space, double x1, double y1, double x2, double y2);

/* Writes the text at the nearest free place around (x, y), with a leader if that is not beside the
 * point. It takes at most CLI_SVG_LABEL_BOXES. */
#define CLI_SVG_LABEL_BOXES (1 + CLI_SVG_LINE_BOXES)
void cli_svg_place_label(FILE *out, cli_svg_space *space, double x, double y, const char *text);

#endif
