/* The SQLite file that keeps results. Many processes may share a file; one thread at a time may
 * use a handle. Every change is one transaction, and every row is checked as it is read. */
#ifndef PS_DB_DB_H
#define PS_DB_DB_H

#include "model/record.h"

#define PS_DB_FORMAT 1

typedef struct ps_db ps_db;

typedef enum {
    PS_DB_READ,  /* a missing file is an error */
    PS_DB_WRITE, /* creates the file; one that cannot be written can still be read */
} ps_db_mode;

/* PS_ERR_IO, with the file untouched, when it is not a pipesolve cache or has a newer format.
 * Stored bounds count only if they were proved under `bound_version`. */
ps_status ps_db_open(const char *path, ps_db_mode mode, int bound_version, ps_db **out,
                     ps_error *err);
void ps_db_close(ps_db *db);

typedef struct ps_db_entry {
    int64_t id;      /* 0 when there is no such row */
    int64_t updated; /* Unix time */
    bool damaged;    /* it failed its checksum or its replay, so `record` is empty */
    bool retired;    /* its bound was of another version, and is left out of `record` */
    ps_record record;
} ps_db_entry;

/* The caller releases the entry's record. */
ps_status ps_db_find(ps_db *db, const ps_workload *workload, ps_db_entry *entry, ps_error *err);
ps_status ps_db_get(ps_db *db, int64_t id, ps_db_entry *entry, ps_error *err);
/* Improves *result, which may be NULL, from the workload's rows under other caps. */
ps_status ps_db_borrow(ps_db *db, const ps_workload *workload, ps_result **result, ps_error *err);

/* Calls `visit` on every entry, oldest first, until one call fails. */
typedef ps_status ps_db_visitor(const ps_db_entry *entry, void *context, ps_error *err);
ps_status ps_db_each(ps_db *db, ps_db_visitor *visit, void *context, ps_error *err);

/* Keeps the better schedule and the better bound of this record and the stored one. */
ps_status ps_db_save(ps_db *db, const ps_record *record, ps_error *err);
ps_status ps_db_remove(ps_db *db, const int64_t *ids, int count, ps_error *err);

typedef struct ps_db_tally {
    int added, improved, unchanged, damaged;
} ps_db_tally;
/* Saves every sound result and document of `source`, and adds the results to the tally. */
ps_status ps_db_merge(ps_db *db, ps_db *source, ps_db_tally *tally, ps_error *err);

/* Documents are texts that other commands keep, by kind and key. *text is NULL when there is no
 * sound one; otherwise the caller frees it. */
ps_status ps_db_get_document(ps_db *db, const char *kind, const char *key, char **text,
                             ps_error *err);
ps_status ps_db_put_document(ps_db *db, const char *kind, const char *key, const char *text,
                             ps_error *err);
ps_status ps_db_count_documents(ps_db *db, int *count, ps_error *err);
ps_status ps_db_clear_documents(ps_db *db, ps_error *err);

#endif
