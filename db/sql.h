/* The connection, and what every query needs. Private to db/. */
#ifndef PS_DB_SQL_H
#define PS_DB_SQL_H

#include <sqlite3.h>

#include "db/db.h"

struct ps_db {
    sqlite3 *sql;
    int bound_version;
    bool blank;   /* opened for reading before it had any tables */
    bool checked; /* for damage, before the first write */
};

/* Describes the connection's latest failure. */
ps_status ps_sql_fail(ps_db *db, ps_error *err);
ps_status ps_sql_run(ps_db *db, const char *sql, ps_error *err);
/* Prepares a statement and binds its parameters, a letter of `types` for each: i int64_t, r double,
 * t text, and b a blob followed by its size_t. Texts and blobs must outlive the statement. */
ps_status ps_sql_prepare(ps_db *db, sqlite3_stmt **statement, ps_error *err, const char *sql,
                         const char *types, ...);
ps_status ps_sql_step(ps_db *db, sqlite3_stmt *statement, bool *has_row, ps_error *err);
/* Runs a statement that returns nothing, and finalizes it. */
ps_status ps_sql_finish(ps_db *db, sqlite3_stmt *statement, ps_error *err);
/* The first column of a query's first row. */
ps_status ps_sql_integer(ps_db *db, const char *sql, int64_t *value, ps_error *err);
/* Never NULL. */
const char *ps_sql_text(sqlite3_stmt *statement, int column);

/* Takes the write lock. */
ps_status ps_sql_begin(ps_db *db, ps_error *err);
/* Commits if `status` is PS_OK; otherwise rolls back and returns it. */
ps_status ps_sql_end(ps_db *db, ps_status status, ps_error *err);

/* Within a transaction: copies the sound documents that `db` lacks. */
ps_status ps_db_merge_documents(ps_db *db, ps_db *source, ps_error *err);

#endif
