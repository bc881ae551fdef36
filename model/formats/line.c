#include "model/formats/line.h"

#include <math.h>

#include "model/formats/text.h"

#define DIGITS 15

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Appends units / 10^decimals. */
static void put_decimal(ps_line *line, uint64_t units, int decimals) {
    char digits[32];
    char *end = digits + sizeof digits, *at = end;
    for (; decimals >= 4 && units % 10000 == 0; decimals -= 4)
        units /= 10000;
    for (; decimals > 0 && units % 10 == 0; decimals--)
        units /= 10;
    do {
        *--at = (char)('0' + units % 10);
        units /= 10;
        if (--decimals == 0)
            *--at = '.';
    } while (units > 0 || decimals >= 0);
    ps_line_bytes(line, at, (size_t)(end - at));
}

void ps_line_integer(ps_line *line, const char *before, uint64_t value) {
    ps_line_text(line, before);
    put_decimal(line, value, 0);
}

void ps_line_part(ps_line *line, const char *before, double value, double whole) {
    ps_line_text(line, before);
    if (value == 0) {
        ps_line_text(line, "0");
        return;
    }
    if (!(value > 0 && value <= whole && whole >= 1e-7 && whole < powers_of_ten[DIGITS])) {
        ps_line_text(line, ps_number_format(value).text);
        return;
    }
    int decimals = PS_COUNT(powers_of_ten) - 1;
    while (whole * powers_of_ten[decimals] >= powers_of_ten[DIGITS])
        decimals--;
    put_decimal(line, (uint64_t)llround(value * powers_of_ten[decimals]), decimals);
}

void ps_line_number(ps_line *line, const char *before, double value) {
    ps_line_part(line, before, value, value);
}

void ps_line_flush(ps_line *line, FILE *file) {
    fwrite(line->text, 1, line->length, file);
    line->length = 0;
}
