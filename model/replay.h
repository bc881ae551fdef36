/* The one timing routine: every action starts as early as its rank and its inputs allow. */
#ifndef PS_MODEL_REPLAY_H
#define PS_MODEL_REPLAY_H

#include "model/graph.h"
#include "model/schedule.h"

typedef struct ps_figures {
    double span, makespan;
    double work; /* the busiest rank's total compute */
} ps_figures;

static inline double ps_figures_value(ps_figures figures, ps_objective objective) {
    return objective == PS_SPAN ? figures.span : figures.makespan;
}
double ps_bubble_rate(ps_figures figures, ps_objective objective);
double ps_bubble_overhead(ps_figures figures, ps_objective objective);
/* Strictly faster on the objective, or level on it and faster on the other measure. */
bool ps_figures_better(ps_figures a, ps_figures b, ps_objective objective);

/* An action in its place. Steps are numbered rank by rank, each rank in its order. */
typedef struct ps_step {
    ps_action action;
    int rank;
    int inputs[PS_MAX_INPUTS]; /* the step behind each input of its pass, or -1 */
    double delays[PS_MAX_INPUTS];
    double duration, start, end;
} ps_step;

typedef struct ps_replay {
    ps_graph *graph;
    int count;
    ps_step *steps;
    int *first;          /* rank r has steps first[r] to first[r + 1] - 1 */
    int *order;          /* all steps, each after everything that it waits for */
    double *peak_memory; /* per rank */
    ps_figures figures;
    ps_arena arena;
} ps_replay;

/* Times a schedule under its own layout, whatever the workload's placement, split and cap.
 * PS_ERR_SCHEDULE when an action is missing, repeated, misplaced or deadlocked. */
ps_status ps_replay_new(const ps_workload *workload, const ps_schedule *schedule, ps_replay **out,
                        ps_error *err);
void ps_replay_free(ps_replay *replay);

/* The schedule that was replayed; NULL when out of memory. */
ps_schedule *ps_replay_schedule(const ps_replay *replay);
/* Recomputes starts, ends and figures from the steps' durations: one pass, no allocation. */
void ps_replay_retime(ps_replay *replay);
/* Whether every rank's peak is within its cap. */
bool ps_replay_fits(const ps_replay *replay);
/* Sets on_path[step] (of `count`, zeroed) along one chain that decides the objective. */
void ps_replay_critical_path(const ps_replay *replay, bool *on_path);

static inline const ps_pass *ps_step_pass(const ps_replay *replay, const ps_step *step) {
    return ps_graph_pass(replay->graph, step->action.kind, step->action.stage);
}

#endif
