// The way down the pyramid: each cell proposes a disparity from its neighbours, and the images are
// asked about it. That and the activations give the first layer of the level's decoder.
//
// The candidates are the 3x3 cells around its parent or, with a `spacing`, around itself. A LEAN
// network has only the four nearest of the level above, and aligns no proposal. `proposals` get
// the disparities, and `steps` their Gauss-Newton steps. Those are null where nothing is aligned.

#define CANDIDATES (LEAN ? 4 : 9)
#define CENTRAL (LEAN ? 0 : 4)

kernel void propose(global const uchar *restrict left_image, global const uchar *restrict right_image,
                    global const int *restrict left, global const int *restrict right,
                    global const int *restrict right_view, global const int *cells, global const int *activations,
                    global const int *source_cells, global const int *source_activations,
                    global short *restrict proposals, global short *restrict steps, global int *restrict target,
                    global const int4 *restrict weights, Geometry g, Level level, Level source, int spacing,
                    Layer head, Layer layer, PROOF) {
    if (LEAN) spacing = 0;
    FOR_PIXELS(level.width, level.height) {
        int here = cell_at(level, x, y), parent = cell_at(source, x / 2, y / 2);
        Rows rows = rows_of(weights, head);
        ints c[8];
        start_sums(c, &rows);
        add_cells(c, &rows, activations + here, level, NEIGHBOURS);
        if (!spacing) add_cells(c, &rows, source_activations + parent, source, PARENTS);
        finish_head(c, head);

        Points p = middle_of(g, level.number, x, y);
        Descriptors descriptors = descriptors_at(left, g, p);
        // A cell lies a quarter of the spacing from its parent's middle.
        ints across = spacing ? (ints)(0) : 2 * ((x + LANE) & 1) - 1, candidates[CANDIDATES], logits[CANDIDATES];
        int down = spacing ? 0 : 2 * (y & 1) - 1;
#if LEAN
        UNROLLED for (int row = 0; row < 2; row++) {
            candidates[2 * row] = cells_near(source_cells, source, x / 2, y / 2, 0, row * down, PARENTS);
            candidates[2 * row + 1] = across < 0 ? cells_near(source_cells, source, x / 2, y / 2, -1, row * down, PARENTS)
                                                 : cells_near(source_cells, source, x / 2, y / 2, 1, row * down, PARENTS);
        }
        ints rightward = across * (disparity_in(candidates[1]) - disparity_in(candidates[0]));
        ints downward = down * (disparity_in(candidates[2]) - disparity_in(candidates[0]));
#else
        if (spacing) {
            UNROLLED for (int i = 0; i < 9; i++) candidates[i] = cells_near(cells, level, x, y, (i % 3 - 1) * spacing, (i / 3 - 1) * spacing, NEIGHBOURS);
        } else {
            UNROLLED for (int i = 0; i < 9; i++) candidates[i] = cells_near(source_cells, source, x / 2, y / 2, i % 3 - 1, i / 3 - 1, PARENTS);
        }
        ints rightward = disparity_in(candidates[5]) - disparity_in(candidates[3]);
        ints downward = disparity_in(candidates[7]) - disparity_in(candidates[1]);
#endif
        ints own = load_cells(cells + here, NEIGHBOURS), central = disparity_in(candidates[CENTRAL]), nearest = 0, furthest = 0xffff;
        // The arrays rotate, so that they need no index where FEW_REGISTERS keep this a loop.
        UNROLLED for (int i = 0; i < CANDIDATES; i++) logits[i] = 0;
        UNROLLED for (int i = 0; i < (FEW_REGISTERS ? ROLLED(CANDIDATES) : CANDIDATES); i++) {
            ints other = candidates[0], disparity = disparity_in(other), contrast = log_size(8 * (grey_in(other) - grey_in(own)));
            ints dx = LEAN ? i % 2 * across : (ints)(i % 3 - 1), dy = LEAN ? i / 2 * down : i / 3 - 1;
            ints logit = affinity(c, other, contrast, log_size(disparity - disparity_in(own)), cost_at(right, g, p, descriptors, disparity),
                                  disparity - central, 4 * dx - across, 4 * dy - down);
            UNROLLED for (int k = 1; k < CANDIDATES; k++) candidates[k - 1] = candidates[k], logits[k - 1] = logits[k];
            candidates[CANDIDATES - 1] = other, logits[CANDIDATES - 1] = logit;
            nearest = max(nearest, disparity), furthest = min(furthest, disparity);
        }
        Choice choice = choose(candidates, logits, CANDIDATES, ONE_SLOPE << level.number);

        ints proposal = choice.disparity, words[3];
        words[0] = features(signed_log(proposal - disparity_in(own)), cost_at(right, g, p, descriptors, proposal),
                            occlusion_at(right_view, g, p, proposal), room_at(g, p, proposal));
        words[2] = features(signed_log(rightward), signed_log(downward),
                            log_size(8 * (grey_in(choice.best) - grey_in(own))), quotients(64 * choice.kept, choice.all));
        Alignment aligned = unaligned();
        if (!LEAN && steps) {
            aligned = align(left_image, right_image, g, p, proposal);
            store_shorts(steps + here, aligned.step);
        }
        words[1] = features(aligned.mismatch, 2 * aligned.step, log_size(nearest - proposal), log_size(furthest - proposal));
        store_shorts(proposals + here, proposal);

        rows = rows_of(weights, layer);
        NOT_UNROLLED for (int tile = 0; 2 * tile < level.words; tile++) {
            ints sums[8];
            start_sums(sums, &rows);
            add_cells(sums, &rows, activations + here, level, NEIGHBOURS);
            if (!spacing) add_cells(sums, &rows, source_activations + parent, source, PARENTS);
            UNROLLED for (int i = 0; i < 3; i++) add_word(sums, &rows, words[i]);
            store_tile(target + here, level, x, tile, sums, layer);
        }
    }
    PROVE;
}
