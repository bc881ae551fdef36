/* The workloads and caps that `sweep` is asked for, and one shard's share of them. */
#ifndef PS_CLI_SWEEP_GRID_H
#define PS_CLI_SWEEP_GRID_H

#include "cli/command.h"
#include "solver/sweep.h"

#define CLI_MAX_GRID 65536

/* --ranks, --microbatches, --placement and --memory-limit as lists, --points and --shard. */
extern const cli_flag cli_grid_flags[];

typedef struct cli_grid_job {
    ps_workload *workload;
    bool own_cap; /* solve it under its own memory limit, instead of sweeping */
    ps_sweep_range range;
} cli_grid_job;

typedef struct cli_grid {
    int count;
    cli_grid_job *jobs; /* this shard's */
    double *caps;       /* what the jobs' ranges point to */
} cli_grid;

/* Validates every workload, other shards' too. Release `grid` even after a failure. */
ps_status cli_grid_read(const cli_args *args, cli_grid *grid, ps_error *err);
void cli_grid_release(cli_grid *grid);

#endif
