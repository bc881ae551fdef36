/* A linear zero-bubble schedule in about two thirds of 1F1B's memory, from a block of two
 * microbatches that repeats every six unit slots. */
#include "heuristics/named/generators.h"

static int first_slot(int microbatch) {
    return 6 * (microbatch / 2) + 2 * (microbatch % 2);
}

/* A rank's F and I slots differ in parity, so they never collide. */
static void write_rank(ps_draft *draft, int rank) {
    int microbatches = draft->microbatches;
    int input_offset = 2 * draft->ranks - 1 - rank;
    for (int slot = rank; draft->backwards[rank] < microbatches; slot++) {
        int forward = draft->forwards[rank];
        if (forward < microbatches && slot == first_slot(forward) + rank)
            ps_draft_put(draft, PS_F, rank);
        else if (slot == first_slot(draft->backwards[rank]) + input_offset)
            ps_draft_put(draft, PS_I, rank);
        else if (ps_draft_owed(draft, rank) > 0)
            ps_draft_put(draft, PS_W, rank);
    }
    ps_draft_repeat(draft, PS_W, rank, ps_draft_owed(draft, rank));
}

ps_status ps_write_zb_two_thirds(ps_draft *draft, ps_error *err) {
    (void)err;
    for (int rank = 0; rank < draft->ranks; rank++)
        write_rank(draft, rank);
    return PS_OK;
}
