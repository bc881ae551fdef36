/* The table of documents: texts that other commands keep, by kind and key. */
#include <stdlib.h>
#include <string.h>

#include "db/sql.h"

#define SOUND "seal = seal(kind, key, document)"
#define INTO_DOCUMENTS                                                                             \
    "INTO documents (kind, key, document, seal) VALUES (?1, ?2, ?3, seal(?1, ?2, ?3))"

ps_status ps_db_get_document(ps_db *db, const char *kind, const char *key, char **text,
                             ps_error *err) {
    *text = NULL;
    if (db->blank)
        return PS_OK;
    sqlite3_stmt *query = NULL;
    PS_TRY(ps_sql_prepare(db, &query, err,
                          "SELECT document FROM documents WHERE kind = ? AND key = ? AND " SOUND,
                          "tt", kind, key));
    bool has_row = false;
    ps_status status = ps_sql_step(db, query, &has_row, err);
    if (has_row)
        *text = strdup(ps_sql_text(query, 0));
    sqlite3_finalize(query);
    if (has_row && !*text)
        return PS_FAIL_NOMEM(err);
    return status;
}

static ps_status insert(ps_db *db, const char *sql, const char *kind, const char *key,
                        const char *text, ps_error *err) {
    sqlite3_stmt *statement = NULL;
    PS_TRY(ps_sql_prepare(db, &statement, err, sql, "ttt", kind, key, text));
    return ps_sql_finish(db, statement, err);
}

ps_status ps_db_put_document(ps_db *db, const char *kind, const char *key, const char *text,
                             ps_error *err) {
    PS_TRY(ps_sql_begin(db, err));
    return ps_sql_end(db, insert(db, "REPLACE " INTO_DOCUMENTS, kind, key, text, err), err);
}

ps_status ps_db_merge_documents(ps_db *db, ps_db *source, ps_error *err) {
    if (source->blank)
        return PS_OK;
    sqlite3_stmt *query = NULL;
    PS_TRY(ps_sql_prepare(source, &query, err,
                          "SELECT kind, key, document FROM documents WHERE " SOUND, ""));
    ps_status status = PS_OK;
    for (bool has_row = true; status == PS_OK && has_row;) {
        status = ps_sql_step(source, query, &has_row, err);
        if (has_row)
            status = insert(db, "INSERT OR IGNORE " INTO_DOCUMENTS, ps_sql_text(query, 0),
                            ps_sql_text(query, 1), ps_sql_text(query, 2), err);
    }
    sqlite3_finalize(query);
    return status;
}

ps_status ps_db_count_documents(ps_db *db, int *count, ps_error *err) {
    int64_t rows = 0;
    if (!db->blank)
        PS_TRY(ps_sql_integer(db, "SELECT count(*) FROM documents", &rows, err));
    *count = (int)rows;
    return PS_OK;
}

ps_status ps_db_clear_documents(ps_db *db, ps_error *err) {
    if (db->blank)
        return PS_OK;
    PS_TRY(ps_sql_begin(db, err));
    return ps_sql_end(db, ps_sql_run(db, "DELETE FROM documents", err), err);
}
