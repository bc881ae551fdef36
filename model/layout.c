#include "model/layout.h"

#include <stdlib.h>
#include <string.h>

static int named_rank(ps_placement placement, int ranks, int stage) {
    bool returning = placement == PS_PLACE_V && (stage / ranks) % 2;
    return returning ? ranks - 1 - stage % ranks : stage % ranks;
}

ps_status ps_layout_named(ps_layout *layout, ps_placement placement, int ranks, int chunks,
                          ps_error *err) {
    int stages = placement == PS_PLACE_LINEAR ? ranks : ranks * chunks;
    *layout = (ps_layout){ranks, stages, PS_NEW(int, stages), PS_SPREAD, PS_SPREAD};
    if (!layout->stage_rank)
        return PS_FAIL_NOMEM(err);
    for (int stage = 0; stage < stages; stage++)
        layout->stage_rank[stage] = named_rank(placement, ranks, stage);
    return PS_OK;
}

ps_status ps_layout_listed(ps_layout *layout, int ranks, const int *stage_rank, int stages,
                           ps_error *err) {
    *layout = (ps_layout){ranks, stages, PS_CLONE(int, stage_rank, stages), PS_SPREAD, PS_SPREAD};
    return layout->stage_rank ? PS_OK : PS_FAIL_NOMEM(err);
}

ps_status ps_layout_copy(ps_layout *layout, const ps_layout *source, ps_error *err) {
    *layout = *source;
    layout->stage_rank = PS_CLONE(int, source->stage_rank, source->stages);
    return layout->stage_rank ? PS_OK : PS_FAIL_NOMEM(err);
}

void ps_layout_release(ps_layout *layout) {
    free(layout->stage_rank);
    layout->stage_rank = NULL;
}

bool ps_layout_equal(const ps_layout *a, const ps_layout *b) {
    return a->ranks == b->ranks && a->stages == b->stages && a->encoder_rank == b->encoder_rank &&
           a->generator_rank == b->generator_rank &&
           memcmp(a->stage_rank, b->stage_rank, (size_t)a->stages * sizeof(int)) == 0;
}

bool ps_layout_is(const ps_layout *layout, ps_placement placement) {
    if (placement == PS_PLACE_AUTO || placement == PS_PLACE_EXPLICIT ||
        layout->stages % layout->ranks ||
        (placement == PS_PLACE_LINEAR && layout->stages != layout->ranks))
        return false;
    for (int stage = 0; stage < layout->stages; stage++)
        if (layout->stage_rank[stage] != named_rank(placement, layout->ranks, stage))
            return false;
    return true;
}

ps_placement ps_layout_placement(const ps_layout *layout) {
    const ps_placement named[] = {PS_PLACE_LINEAR, PS_PLACE_V, PS_PLACE_INTERLEAVED};
    for (int i = 0; i < PS_COUNT(named); i++)
        if (ps_layout_is(layout, named[i]))
            return named[i];
    return PS_PLACE_EXPLICIT;
}

static bool contains(const ps_layouts *layouts, const ps_layout *layout) {
    for (int i = 0; i < layouts->count; i++)
        if (ps_layout_equal(&layouts->items[i], layout))
            return true;
    return false;
}

static ps_status add_named(ps_layouts *layouts, ps_placement placement, int ranks, int chunks,
                           ps_error *err) {
    ps_layout layout;
    PS_TRY(ps_layout_named(&layout, placement, ranks, chunks, err));
    if (contains(layouts, &layout))
        ps_layout_release(&layout);
    else
        layouts->items[layouts->count++] = layout;
    return PS_OK;
}

static ps_status add_allowed(const ps_workload *workload, ps_layouts *layouts, ps_error *err) {
    int ranks = workload->ranks;
    if (workload->placement == PS_PLACE_EXPLICIT) {
        PS_TRY(ps_layout_listed(&layouts->items[0], ranks, workload->stage_rank,
                                workload->stage_rank_count, err));
        layouts->count = 1;
        return PS_OK;
    }
    int listed = ps_workload_listed_stages(workload);
    int fixed = listed ? listed / ranks : workload->chunks;
    int chunks = fixed ? fixed : 2;
    if (workload->placement != PS_PLACE_AUTO)
        return add_named(layouts, workload->placement, ranks, chunks, err);
    if (!fixed)
        PS_TRY(add_named(layouts, PS_PLACE_LINEAR, ranks, 1, err));
    PS_TRY(add_named(layouts, PS_PLACE_V, ranks, chunks, err));
    return add_named(layouts, PS_PLACE_INTERLEAVED, ranks, chunks, err);
}

ps_status ps_workload_layouts(const ps_workload *workload, ps_layouts *layouts, ps_error *err) {
    layouts->count = 0;
    ps_status status = add_allowed(workload, layouts, err);
    if (status != PS_OK)
        ps_layouts_release(layouts);
    return status;
}

void ps_layouts_release(ps_layouts *layouts) {
    while (layouts->count > 0)
        ps_layout_release(&layouts->items[--layouts->count]);
}

ps_status ps_workload_allows(const ps_workload *workload, const ps_layout *layout, bool *allowed,
                             ps_error *err) {
    ps_layouts layouts;
    PS_TRY(ps_workload_layouts(workload, &layouts, err));
    *allowed = contains(&layouts, layout);
    ps_layouts_release(&layouts);
    return PS_OK;
}
