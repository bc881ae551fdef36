/* The schedules that the page was last told about, kept by number so that it can draw, inspect and
 * download them without sending them back. The oldest make way. Safe on any thread. */
#ifndef PS_CLI_PLAYGROUND_SHELF_H
#define PS_CLI_PLAYGROUND_SHELF_H

#include <jansson.h>

#include "model/replay.h"

typedef struct cli_shelf cli_shelf;

typedef struct cli_shelved {
    ps_workload *workload;
    ps_schedule *schedule;
    json_t *facts;     /* what was reported with it: its figures, and its name or its bound */
    ps_replay *replay; /* made by cli_shelf_get */
} cli_shelved;

/* NULL when out of memory. */
cli_shelf *cli_shelf_new(void);
void cli_shelf_free(cli_shelf *shelf);

/* Keeps copies of all three. In the caller's `facts`, a `schedule_id` replaces any `schedule`. */
ps_status cli_shelf_put(cli_shelf *shelf, const ps_workload *workload, const ps_schedule *schedule,
                        json_t *facts, ps_error *err);
/* A copy, which the caller releases. PS_ERR_INPUT when there is no such schedule any more. */
ps_status cli_shelf_get(cli_shelf *shelf, int64_t id, cli_shelved *out, ps_error *err);
void cli_shelved_release(cli_shelved *item);

#endif
