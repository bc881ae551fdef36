/* Which rank runs what. */
#ifndef PS_MODEL_LAYOUT_H
#define PS_MODEL_LAYOUT_H

#include "model/workload.h"

#define PS_SPREAD (-1) /* microbatch j runs on rank j mod ranks */

typedef struct ps_layout {
    int ranks, stages;
    int *stage_rank;
    int encoder_rank, generator_rank; /* a rank of its own, or PS_SPREAD; unused when absent */
} ps_layout;

/* Each of these fills a layout that the caller releases; modules are PS_SPREAD. */
ps_status ps_layout_named(ps_layout *layout, ps_placement placement, int ranks, int chunks,
                          ps_error *err);
ps_status ps_layout_listed(ps_layout *layout, int ranks, const int *stage_rank, int stages,
                           ps_error *err);
ps_status ps_layout_copy(ps_layout *layout, const ps_layout *source, ps_error *err);
void ps_layout_release(ps_layout *layout);

bool ps_layout_equal(const ps_layout *a, const ps_layout *b);
/* Whether the stages lie as a named placement puts them, for some chunk count. */
bool ps_layout_is(const ps_layout *layout, ps_placement placement);
/* The first of linear, v and interleaved that describes it, else PS_PLACE_EXPLICIT. */
ps_placement ps_layout_placement(const ps_layout *layout);

/* The distinct layouts that a workload allows: one, or up to three under `auto`. */
#define PS_MAX_LAYOUTS 3
typedef struct ps_layouts {
    int count;
    ps_layout items[PS_MAX_LAYOUTS];
} ps_layouts;
ps_status ps_workload_layouts(const ps_workload *workload, ps_layouts *layouts, ps_error *err);
void ps_layouts_release(ps_layouts *layouts);
/* Sets *allowed to whether `layout` is one of those. */
ps_status ps_workload_allows(const ps_workload *workload, const ps_layout *layout, bool *allowed,
                             ps_error *err);

#endif
