/* Reading a cache's contents, for the `cache` command and the playground. Each call may use a
 * handle of its own, on any thread. */
#ifndef PS_CLI_CACHE_QUERY_H
#define PS_CLI_CACHE_QUERY_H

#include "cli/command.h"
#include "db/db.h"

/* Opens the cache that the flags name. Under PS_DB_READ, *db is NULL if the file does not exist
 * yet, and the functions below take that as an empty cache. Close it with ps_db_close. */
ps_status cli_cache_connect(const cli_args *args, ps_db_mode mode, ps_db **db, ps_error *err);

/* All zeros matches everything. */
typedef struct cli_cache_filter {
    int64_t ranks, microbatches;
    bool by_placement, by_cap;
    ps_placement placement; /* the one asked for, or the one chosen */
    double cap;             /* of every rank; INFINITY for none */
    ps_outcome outcome;
} cli_cache_filter;

/* From --ranks, --microbatches, --placement, --memory-limit and --status. */
ps_status cli_cache_filter_read(const cli_args *args, cli_cache_filter *filter, ps_error *err);

/* Visits the matching entries. A damaged one matches only the empty filter, or a NULL one. */
ps_status cli_cache_select(ps_db *db, const cli_cache_filter *filter, ps_db_visitor *visit,
                           void *context, ps_error *err);
/* {"results": [...], "damaged": [ids]}: each result with its id and time, without its schedule. */
ps_status cli_cache_list(ps_db *db, const cli_cache_filter *filter, json_t **out, ps_error *err);
/* The caller releases the entry's record. PS_ERR_INPUT when no entry has that id. */
ps_status cli_cache_entry(ps_db *db, int64_t id, ps_db_entry *entry, ps_error *err);
/* Likewise its replayed result, which the caller frees. */
ps_status cli_cache_result(ps_db *db, int64_t id, ps_result **out, ps_error *err);

#endif
