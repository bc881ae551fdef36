/* A line of output, built in place. Plans and traces have millions of lines, and printf would take
 * most of their time. Text that does not fit is dropped, so callers keep to short, known parts. */
#ifndef PS_MODEL_FORMATS_LINE_H
#define PS_MODEL_FORMATS_LINE_H

#include <stdio.h>
#include <string.h>

#include "model/base.h"

typedef struct ps_line {
    size_t length;
    char text[2048]; /* not terminated */
} ps_line;

static inline void ps_line_bytes(ps_line *line, const char *bytes, size_t count) {
    if (count > sizeof line->text - line->length)
        return;
    memcpy(line->text + line->length, bytes, count);
    line->length += count;
}
static inline void ps_line_text(ps_line *line, const char *text) {
    ps_line_bytes(line, text, strlen(text));
}
/* Each appends `before`, then the value. */
void ps_line_integer(ps_line *line, const char *before, uint64_t value);
/* 15 significant digits, without trailing zeros. */
void ps_line_number(ps_line *line, const char *before, double value);
/* With only as many decimals as `whole` would get, which hides the rounding in a difference. */
void ps_line_part(ps_line *line, const char *before, double value, double whole);

/* Writes the line and empties it. */
void ps_line_flush(ps_line *line, FILE *file);

#endif
