/* The GLPK back end. GLPK counts from 1, prints, aborts on errors and overruns its own time limit;
 * this file hides all four. Its state is per thread. */
#include "solver/milp/backend.h"

#include <glpk.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INTEGER_TOLERANCE 1e-7
#define OBJECTIVE_TOLERANCE 1e-9
#define MAX_MESSAGES 8
#define ROOT_SLICE_TICKS 50000000 /* between two looks at the clock in the root relaxation */
#define NODE_ITERATIONS 12        /* setting a node up costs as much as this many iterations */

/* What branching on a column has gained so far, per unit of change, downwards and upwards. */
typedef struct {
    double gain[2];
    int count[2];
} history;

/* Kept with each node that was branched on, for its children to learn from. */
typedef struct {
    int column;
    double value, objective;
} branching;

typedef struct {
    const ps_milp *milp;
    const ps_milp_request *request;
    ps_milp_answer *answer;
    glp_prob *problem;
    int *indices;       /* scratch, from 1 */
    double *numbers;    /* scratch, from 1 */
    history *histories; /* per column from 1; entry 0 sums them all */
    int64_t nodes;
    int messages; /* since the last node began */
    bool abandoned;
    bool start_pending;
    jmp_buf escape;
    char complaint[160];
} session;

/* On a badly conditioned program the simplex can circle for ever within one node, where there is
 * no callback. Its progress lines and warnings, which come here, are the only way out. */
static int capture_output(void *user, const char *text) {
    session *s = user;
    if (glp_at_error()) {
        if (!s->complaint[0])
            snprintf(s->complaint, sizeof s->complaint, "%.*s", (int)strcspn(text, "\n"), text);
    } else if (++s->messages > MAX_MESSAGES || ps_control_stopped(s->request->control)) {
        s->abandoned = true;
        longjmp(s->escape, 1);
    }
    return 1;
}

static void escape_abort(void *user) {
    longjmp(((session *)user)->escape, 1);
}

static void load_columns(session *s) {
    glp_add_cols(s->problem, s->milp->column_count);
    for (int at = 0; at < s->milp->column_count; at++) {
        const ps_milp_column *column = &s->milp->columns[at];
        glp_set_col_bnds(s->problem, at + 1, column->lower < column->upper ? GLP_DB : GLP_FX,
                         column->lower, column->upper);
        glp_set_obj_coef(s->problem, at + 1, column->cost);
        if (column->binary)
            glp_set_col_kind(s->problem, at + 1, GLP_BV);
    }
}

static void load_rows(session *s) {
    static const int types[] = {
        [PS_AT_MOST] = GLP_UP, [PS_AT_LEAST] = GLP_LO, [PS_EXACTLY] = GLP_FX};
    for (int at = 0; at < s->milp->row_count; at++) {
        const ps_milp_row *row = &s->milp->rows[at];
        for (int term = 0; term < row->count; term++) {
            s->indices[term + 1] = s->milp->terms[row->first + term].column + 1;
            s->numbers[term + 1] = s->milp->terms[row->first + term].factor;
        }
        int added = glp_add_rows(s->problem, 1);
        glp_set_row_bnds(s->problem, added, types[row->sense], row->limit, row->limit);
        glp_set_mat_row(s->problem, added, row->count, s->indices, s->numbers);
    }
}

static int64_t iteration_ticks(const ps_milp *milp) {
    return 2000 + 20 * (int64_t)milp->row_count + 4 * (int64_t)milp->term_count;
}

static bool must_stop(session *s) {
    int64_t iterations = glp_get_it_cnt(s->problem) + NODE_ITERATIONS * (s->nodes + 1);
    s->answer->ticks = iterations * iteration_ticks(s->milp);
    return s->answer->ticks >= s->request->ticks || ps_control_stopped(s->request->control);
}

/* GLPK has no callback here, so the simplex runs in slices. Returns the relaxation's status. */
static int solve_root(session *s) {
    glp_smcp settings;
    glp_init_smcp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.meth = GLP_DUALP;
    settings.it_lim = 100 + (int)(ROOT_SLICE_TICKS / iteration_ticks(s->milp));
    int code = GLP_EITLIM;
    while (!must_stop(s) && code == GLP_EITLIM)
        code = glp_simplex(s->problem, &settings);
    return code == 0 ? glp_get_status(s->problem) : GLP_UNDEF;
}

static void learn_from_node(session *s, glp_tree *tree) {
    int parent = glp_ios_up_node(tree, glp_ios_curr_node(tree));
    const branching *made = parent ? glp_ios_node_data(tree, parent) : NULL;
    if (!made || !made->column)
        return;
    int side = glp_get_col_prim(s->problem, made->column) > 0.5;
    double gain = ps_max(glp_get_obj_val(s->problem) - made->objective, 0) /
                  ps_max(fabs(side - made->value), 1e-3);
    history *both[] = {&s->histories[0], &s->histories[made->column]};
    for (int at = 0; at < PS_COUNT(both); at++) {
        both[at]->gain[side] += gain;
        both[at]->count[side]++;
    }
}

static double expected_gain(const session *s, int column, int side, double change) {
    const history *known = &s->histories[s->histories[column].count[side] ? column : 0];
    return change * (1e-6 + (known->count[side] ? known->gain[side] / known->count[side] : 0));
}

/* Pseudocost branching. GLPK's own starts with trial solves that nothing can interrupt. */
static void branch(session *s, glp_tree *tree) {
    learn_from_node(s, tree);
    branching best = {.objective = glp_get_obj_val(s->problem)};
    double best_score = -1;
    for (int column = 1; column <= s->milp->column_count; column++) {
        if (!glp_ios_can_branch(tree, column))
            continue;
        double value = glp_get_col_prim(s->problem, column);
        double score = expected_gain(s, column, 0, value) * expected_gain(s, column, 1, 1 - value);
        if (score > best_score) {
            best_score = score;
            best.column = column;
            best.value = value;
        }
    }
    if (!best.column)
        return;
    *(branching *)glp_ios_node_data(tree, glp_ios_curr_node(tree)) = best;
    double lean = s->request->start ? s->request->start[best.column - 1] : best.value;
    glp_ios_branch_upon(tree, best.column, lean > 0.5 ? GLP_UP_BRNCH : GLP_DN_BRNCH);
}

static void offer_start(session *s, glp_tree *tree) {
    s->start_pending = false;
    memcpy(s->numbers + 1, s->request->start, (size_t)s->milp->column_count * sizeof(double));
    glp_ios_heur_sol(tree, s->numbers);
}

static void take_solution(session *s) {
    int status = glp_mip_status(s->problem);
    if ((status != GLP_OPT && status != GLP_FEAS) ||
        glp_mip_obj_val(s->problem) >= s->answer->objective)
        return;
    for (int at = 0; at < s->milp->column_count; at++)
        s->answer->values[at] = glp_mip_col_val(s->problem, at + 1);
    s->answer->objective = glp_mip_obj_val(s->problem);
}

static void on_event(glp_tree *tree, void *user) {
    session *s = user;
    int reason = glp_ios_reason(tree);
    if (reason == GLP_IHEUR && s->start_pending)
        offer_start(s, tree);
    if (reason == GLP_IBRANCH)
        branch(s, tree);
    if (reason != GLP_IPREPRO)
        return;
    /* Every node passes here, with all open nodes in the tree. */
    s->nodes++;
    s->messages = 0;
    take_solution(s);
    s->answer->bound = ps_max(s->answer->bound, glp_ios_node_bound(tree, glp_ios_best_node(tree)));
    if (must_stop(s) ||
        (isfinite(s->answer->objective) && s->answer->objective <= s->request->enough))
        glp_ios_terminate(tree);
}

/* For GLPK's own limit, which backs up the callback within a long node. */
static int milliseconds_left(const ps_control *control) {
    double left = control ? 1e3 * (control->deadline - ps_clock()) : INFINITY;
    return (int)ps_max(1, ps_min(left, INT_MAX));
}

/* Returns whether the whole tree was searched. */
static bool search_tree(session *s) {
    glp_iocp settings;
    glp_init_iocp(&settings);
    settings.msg_lev = GLP_MSG_ON;
    settings.out_dly = 200;
    settings.tm_lim = milliseconds_left(s->request->control);
    settings.br_tech = GLP_BR_FFV;
    settings.bt_tech = GLP_BT_BLB;
    settings.sr_heur = GLP_OFF;
    settings.tol_int = INTEGER_TOLERANCE;
    settings.tol_obj = OBJECTIVE_TOLERANCE;
    settings.cb_func = on_event;
    settings.cb_info = s;
    settings.cb_size = sizeof(branching);
    int code = glp_intopt(s->problem, &settings);
    must_stop(s);
    return code == 0;
}

/* Returns whether the incumbent, or the lack of one, is final. */
static bool optimise(session *s) {
    load_columns(s);
    load_rows(s);
    int printing = glp_term_out(GLP_OFF);
    glp_scale_prob(s->problem, GLP_SF_EQ | GLP_SF_2N);
    glp_term_out(printing);
    int root = solve_root(s);
    /* A checked start refutes "infeasible", which is then numerical trouble. */
    if (root != GLP_OPT)
        return root == GLP_NOFEAS && !s->start_pending;
    s->answer->bound = glp_get_obj_val(s->problem);
    bool complete = search_tree(s);
    take_solution(s);
    return complete && !(s->start_pending && glp_mip_status(s->problem) == GLP_NOFEAS);
}

static void conclude(ps_milp_answer *answer, bool complete) {
    answer->bound = complete ? answer->objective : ps_min(answer->bound, answer->objective);
    if (isfinite(answer->objective))
        answer->outcome = complete ? PS_OPTIMAL : PS_FEASIBLE;
    else
        answer->outcome = complete ? PS_INFEASIBLE : PS_UNKNOWN;
}

/* Returns false if GLPK failed, as it does when memory runs out. */
static bool run_guarded(session *s) {
    /* The caller may have GLPK problems of its own on this thread. */
    const int environment = glp_init_env();
    if (environment > 1)
        return false;
    if (setjmp(s->escape)) {
        glp_free_env();
        conclude(s->answer, false);
        return s->abandoned;
    }
    glp_term_hook(capture_output, s);
    glp_error_hook(escape_abort, s);
    s->problem = glp_create_prob();
    conclude(s->answer, optimise(s));
    glp_delete_prob(s->problem);
    glp_error_hook(NULL, NULL);
    glp_term_hook(NULL, NULL);
    if (environment == 0)
        glp_free_env();
    return true;
}

static ps_status run(session *s, ps_error *err) {
    const double *start = s->request->start;
    s->start_pending = start && ps_milp_accepts(s->milp, start);
    if (s->start_pending) {
        memcpy(s->answer->values, start, (size_t)s->milp->column_count * sizeof *start);
        s->answer->objective = ps_milp_objective(s->milp, start);
    }
    if (s->milp->contradictory) {
        conclude(s->answer, true);
    } else if (!run_guarded(s)) {
        if (strstr(s->complaint, "memory"))
            return PS_FAIL_NOMEM(err);
        return PS_FAIL(err, PS_ERR_INTERNAL, "GLPK failed: %s", s->complaint);
    }
    return PS_OK;
}

ps_status ps_milp_solve(const ps_milp *milp, const ps_milp_request *request, ps_milp_answer *answer,
                        ps_error *err) {
    *answer = (ps_milp_answer){.objective = INFINITY, .bound = -INFINITY};
    PS_TRY(ps_milp_ready(milp, err));
    ps_arena arena = {0};
    session s = {.milp = milp, .request = request, .answer = answer};
    s.indices = PS_ARENA_NEW(&arena, int, milp->column_count + 1);
    s.numbers = PS_ARENA_NEW(&arena, double, milp->column_count + 1);
    s.histories = PS_ARENA_NEW(&arena, history, milp->column_count + 1);
    answer->values = PS_NEW(double, milp->column_count);
    ps_status status = PS_OK;
    if (arena.failed || !answer->values)
        status = PS_FAIL_NOMEM(err);
    else
        status = run(&s, err);
    ps_arena_free(&arena);
    if (status != PS_OK || !isfinite(answer->objective)) {
        free(answer->values);
        answer->values = NULL;
    }
    return status;
}
