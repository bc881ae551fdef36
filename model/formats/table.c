/* Splitting CSV into cells, and writing them. */
#include "model/formats/table.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "model/formats/table_numbers.h"

#define MAX_CELLS (1 << 26)
#define DELIMITERS "\t;|,"

/* A tab at a line's edge or beside another delimiter only aligns the text. */
static bool is_padding(const char *text, const char *tab) {
    return tab == text || strchr("\n\t;|,", tab[-1]) || strchr("\n;|,", tab[strspn(tab, "\t ")]);
}

/* How many lines have the delimiter outside quotes. */
static size_t lines_with(const char *text, char delimiter) {
    if (!strchr(text, delimiter))
        return 0;
    size_t lines = 0;
    bool quoted = false, seen = false;
    for (const char *at = text; *at; at++) {
        if (*at == '\n') {
            seen = quoted = false;
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (*at == delimiter && !quoted && !seen && !(*at == '\t' && is_padding(text, at))) {
            seen = true;
            lines++;
        }
    }
    return lines;
}

/* Commas may be decimal marks, so another delimiter wins unless it is clearly rarer. */
static char sniff_delimiter(const char *text) {
    char best = ',';
    size_t most = lines_with(text, ',') / 2;
    for (const char *candidate = DELIMITERS; *candidate != ','; candidate++) {
        size_t lines = lines_with(text, *candidate);
        if (lines > most) {
            best = *candidate;
            most = lines;
        }
    }
    return best;
}

/* The delimiter that a first line such as "sep=;" declares, or 0. */
static char declared_delimiter(const char *text) {
    bool declared = strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr(DELIMITERS, text[4]) &&
                    text[5] == '\n';
    return (char)(declared ? text[4] : 0);
}

typedef struct {
    ps_table *table;
    ps_table_row row; /* the one being read; `count` stops at its last cell with text */
    int columns;      /* read in that row */
    int line;         /* being fed to the parser */
    int cell_line;    /* where the next cell starts */
    char *free_text;
} builder;

static void add_cell(void *bytes, size_t size, void *user) {
    builder *build = user;
    const char *text = "";
    if (size > 0) {
        memcpy(build->free_text, bytes, size);
        text = ps_trim(build->free_text);
        build->free_text += size + 1;
    }
    if (build->columns == 0)
        build->row.line = build->cell_line;
    build->row.cells[build->columns] = (ps_cell){text, build->cell_line, build->columns + 1};
    build->columns++;
    if (*text)
        build->row.count = build->columns;
    build->cell_line = build->line;
}

static void end_row(int terminator, void *user) {
    (void)terminator;
    builder *build = user;
    if (build->row.count > 0)
        build->table->rows[build->table->count++] = build->row;
    build->row = (ps_table_row){.cells = build->row.cells + build->row.count};
    build->columns = 0;
    build->cell_line = build->line + 1;
}

/* Sized for the worst case, so that libcsv's callbacks cannot fail. */
static ps_status allocate_cells(ps_table *table, const char *text, ps_error *err) {
    size_t lines = 1, cells = 1, length = 0;
    for (; text[length]; length++) {
        bool ends_line = text[length] == '\n' || text[length] == '\r';
        lines += ends_line;
        cells += ends_line || text[length] == table->delimiter;
    }
    if (cells > MAX_CELLS)
        return PS_FAIL(err, PS_ERR_INPUT, "more than the limit of %d cells", MAX_CELLS);
    table->rows = PS_NEW(ps_table_row, lines);
    table->cells = PS_NEW(ps_cell, cells);
    table->texts = PS_NEW(char, length + 1);
    return table->rows && table->cells && table->texts ? PS_OK : PS_FAIL_NOMEM(err);
}

/* Feeds the parser a line at a time, since it does not count lines itself. */
static ps_status feed(struct csv_parser *parser, const char *text, builder *build, ps_error *err) {
    for (; *text; build->line++) {
        size_t length = strcspn(text, "\n");
        length += text[length] == '\n';
        if (csv_parse(parser, text, length, add_cell, end_row, build) != length)
            return PS_FAIL_NOMEM(err);
        text += length;
    }
    build->line--;
    /* A stray quote inside a cell is just text, but one left open swallows the rest of the file. */
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(parser, add_cell, end_row, build) != 0)
        return PS_FAIL(err, PS_ERR_INPUT, "line %d, column %d: a quote is never closed",
                       build->cell_line, build->columns + 1);
    return PS_OK;
}

static ps_status read_cells(ps_table *table, const char *text, ps_error *err) {
    int first_line = 1;
    table->delimiter = declared_delimiter(text);
    if (table->delimiter) {
        text += strcspn(text, "\n") + 1;
        first_line++;
    } else {
        table->delimiter = sniff_delimiter(text);
    }
    PS_TRY(allocate_cells(table, text, err));
    builder build = {.table = table,
                     .row.cells = table->cells,
                     .line = first_line,
                     .cell_line = first_line,
                     .free_text = table->texts};
    struct csv_parser parser;
    if (csv_init(&parser, CSV_REPALL_NL) != 0)
        return PS_FAIL_NOMEM(err);
    csv_set_delim(&parser, (unsigned char)table->delimiter);
    csv_set_blk_size(&parser, PS_MIB);
    ps_status status = feed(&parser, text, &build, err);
    csv_free(&parser);
    return status;
}

ps_status ps_table_parse(const char *text, ps_table **out, ps_error *err) {
    ps_table *table = PS_NEW(ps_table, 1);
    if (!table)
        return PS_FAIL_NOMEM(err);
    ps_status status = read_cells(table, text, err);
    if (status != PS_OK) {
        ps_table_free(table);
        return status;
    }
    table->decimal_mark = ps_table_decimal_mark(table);
    *out = table;
    return PS_OK;
}

ps_status ps_table_load(const char *path, size_t limit, ps_table **out, ps_error *err) {
    char *text;
    PS_TRY(ps_text_load(path, limit, &text, err));
    ps_status status = ps_table_parse(text, out, err);
    free(text);
    if (status != PS_OK)
        ps_error_prefix(err, "%s", ps_path_label(path));
    return status;
}

void ps_table_free(ps_table *table) {
    if (!table)
        return;
    free(table->rows);
    free(table->cells);
    free(table->texts);
    free(table);
}

ps_cell ps_table_cell(const ps_table_row *row, int index) {
    return index < row->count ? row->cells[index] : (ps_cell){"", row->line, index + 1};
}

void ps_table_write_text(FILE *file, const char *text) {
    const char *first = ps_skip_space(text);
    bool formula = (*first && strchr("=+-@", *first)) || *text == '\t' || *text == '\r';
    if (!formula && first == text && !strpbrk(text, DELIMITERS "\"\r\n")) {
        fputs(text, file);
        return;
    }
    fputs(formula ? "\"'" : "\"", file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}
