#include "solver/milp/lp_format.h"

#include <math.h>
#include <stdarg.h>

/* Some readers limit a line to 510 characters. */
#define TERMS_PER_LINE 4

void ps_lp_comment(FILE *file, const char *format, ...) {
    fputs("\\ ", file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
}

static const char *column_name(const ps_milp *milp, int column) {
    return milp->names + milp->columns[column].name;
}

static void write_term(FILE *file, const ps_milp *milp, ps_milp_term term, int position) {
    if (position > 0 && position % TERMS_PER_LINE == 0)
        fputs("\n  ", file);
    fprintf(file, " %c ", term.factor < 0 ? '-' : '+');
    if (fabs(term.factor) != 1)
        fprintf(file, "%.15g ", fabs(term.factor));
    fputs(column_name(milp, term.column), file);
}

static void write_objective(FILE *file, const ps_milp *milp) {
    fputs("Minimize\n objective:", file);
    int written = 0;
    for (int at = 0; at < milp->column_count; at++)
        if (milp->columns[at].cost != 0)
            write_term(file, milp, (ps_milp_term){at, milp->columns[at].cost}, written++);
    if (written == 0)
        write_term(file, milp, (ps_milp_term){0, 0}, 0);
    fputc('\n', file);
}

static void write_rows(FILE *file, const ps_milp *milp) {
    static const char *const signs[] = {
        [PS_AT_MOST] = "<=", [PS_AT_LEAST] = ">=", [PS_EXACTLY] = "="};
    fputs("Subject To\n", file);
    for (int at = 0; at < milp->row_count; at++) {
        const ps_milp_row *row = &milp->rows[at];
        fprintf(file, " %s:", milp->names + row->name);
        for (int term = 0; term < row->count; term++)
            write_term(file, milp, milp->terms[row->first + term], term);
        fprintf(file, " %s %.15g\n", signs[row->sense], row->limit);
    }
    /* The format has no row without a column, and no program without a row. */
    if (milp->contradictory || milp->row_count == 0)
        fprintf(file, " constant: 0 %s >= %d\n", column_name(milp, 0), milp->contradictory);
}

static void write_columns(FILE *file, const ps_milp *milp) {
    fputs("Bounds\n", file);
    for (int at = 0; at < milp->column_count; at++) {
        const ps_milp_column *column = &milp->columns[at];
        if (!column->binary)
            fprintf(file, " %.15g <= %s <= %.15g\n", column->lower, column_name(milp, at),
                    column->upper);
    }
    if (milp->binary_count > 0)
        fputs("Binaries\n", file);
    for (int at = 0; at < milp->column_count; at++)
        if (milp->columns[at].binary)
            fprintf(file, " %s\n", column_name(milp, at));
}

void ps_lp_write(FILE *file, const ps_milp *milp) {
    write_objective(file, milp);
    write_rows(file, milp);
    write_columns(file, milp);
    fputs("End\n", file);
}
