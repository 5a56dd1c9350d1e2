// Each cell decides between the proposal, its own disparity and, on level 0, the matcher's winner.

// The outputs of the head. `judge` takes the last three.
enum { KEEP_OWN, TAKE_WINNER, CORRECTION, STEP_GAIN, TRUST, IS_RIGHT, IS_NEARER, IS_FURTHER };

// `steps` are null where nothing was aligned, and `verdicts` but for the last decision. With those,
// `causes` get the cause at each region's first point, for the warnings.
kernel void decide(global const int *restrict right_view, global const short *restrict kept,
                   global const short *restrict guide, global const short *restrict filled,
                   global const short *restrict refilled, global const RegionScore *restrict regions,
                   global const short *restrict subpixels, global const short *restrict proposals,
                   global const short *restrict steps, global const int *restrict activations,
                   global int *restrict cells, global int *restrict verdicts, global int *restrict causes,
                   global const int4 *restrict weights, Geometry g, Level level, Layer head, PROOF) {
    FOR_PIXELS(level.width, level.height) {
        int here = cell_at(level, x, y);
        ints said[8];
        Rows rows = rows_of(weights, head);
        start_sums(said, &rows);
        add_cells(said, &rows, activations + here, level, NEIGHBOURS);
        finish_head(said, head);

        ints own = load_cells(cells + here, NEIGHBOURS), candidates[3], logits[3];
        ints moved = load_shorts(proposals + here) + (said[CORRECTION] * (1 << level.number) >> 1);
        if (!LEAN && steps) moved += (said[STEP_GAIN] * load_shorts(steps + here) + 8) >> 4;
        candidates[0] = in_range(g, moved), logits[0] = 0;
        candidates[1] = disparity_in(own), logits[1] = said[KEEP_OWN];
        candidates[2] = level.number ? candidates[1] : load_shorts(subpixels + here), logits[2] = said[TAKE_WINNER];
        ints disparity = choose(candidates, logits, 3, ONE_SURFACE).disparity;

        if (verdicts) {
            int region = region_at(g, x, y);
            Matches matches = {right_view, kept, guide, filled, refilled};
            ints found = judge(matches, regions[region], g, middle_of(g, 0, x, y), said + IS_RIGHT, grey_in(own), &disparity);
            store_cells(verdicts + here, level, x, found);
            if (x % REGION == 0 && y % REGION == 0) causes[region] = FIRST_LANE(score_in(found) < 128 ? cause_in(found) : (ints)(MEASURED));
        }
        store_cells(cells + here, level, x, cell(disparity, grey_in(own), said[TRUST]));
    }
    PROVE;
}
