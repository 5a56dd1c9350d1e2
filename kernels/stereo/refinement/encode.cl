// The way up the pyramid: from the matches, and then from each level, to the cells of the next and
// the first layer of their activations.

// The steps in disparity, and those in grey, to the four neighbours.
INLINE void describe_steps(ints words[2], const ints around[4], ints own) {
    ints steps[4], contrasts[4];
    UNROLLED for (int i = 0; i < 4; i++) {
        steps[i] = signed_log(disparity_in(around[i]) - disparity_in(own));
        contrasts[i] = signed_log(8 * (grey_in(around[i]) - grey_in(own)));
    }
    words[0] = features(steps[0], steps[1], steps[2], steps[3]);
    words[1] = features(contrasts[0], contrasts[1], contrasts[2], contrasts[3]);
}

// A point of the filled map, as a cell. A masked one has no index, and takes 0. The apron's
// grey overflows into the trust.
INLINE ints filled_cell(global const short *filled, global const short *guide, Geometry g, Points p, int dx, int dy) {
    ints index = max(near_points(filled, g, p, dx, dy), (ints)(0));
    return cell(16 * STEP * index, near_points(guide, g, p, dx, dy), 0);
}

// How much a point's grey differs from the two that lie `dx` and `dy` to either side.
INLINE ints contrast_at(global const short *guide, Geometry g, Points p, ints grey, int dx, int dy) {
    return log_size(4 * (magnitude(near_points(guide, g, p, -dx, -dy) - grey) + magnitude(near_points(guide, g, p, dx, dy) - grey)));
}

// `subpixels` get the winners' disparities, for `decide`.
kernel void encode_matches(global const uchar *restrict left_image, global const uchar *restrict right_image,
                           global const int *restrict left, global const int *restrict right,
                           global const int *restrict right_view, global const int *restrict winners,
                           global const short *restrict kept, global const short *restrict filled,
                           global const short *restrict guide, global short *restrict subpixels,
                           global int *restrict cells, global int *restrict target,
                           global const int4 *restrict weights, Geometry g, Level level, Layer layer, PROOF) {
    FOR_PIXELS(level.width, level.height) {
        Points p = middle_of(g, 0, x, y);
        ints own = filled_cell(filled, guide, g, p, 0, 0), around[4], words[7];
        UNROLLED for (int i = 0; i < 4; i++) {
            around[i] = filled_cell(filled, guide, g, p, i < 2 ? 2 * i - 1 : 0, i < 2 ? 0 : 2 * i - 5);
            around[i] = trust_in(around[i]) == 0 ? around[i] : own;
        }
        describe_steps(words, around, own);

        Descriptors descriptors = descriptors_at(left, g, p);
        ints mark = near_points(kept, g, p, 0, 0), won = load_cells(winners + at(g, x, y), NEIGHBOURS);
        ints found = in_range(g, subpixel(right, g, p, descriptors.bits, disparity_of(won & ((1 << INDEX_BITS) - 1), y)));
        store_shorts(subpixels + cell_at(level, x, y), found);
        ints start = mark >= 0 ? found : in_range(g, disparity_in(own) + 16 * stagger(y));
        Alignment aligned = align(left_image, right_image, g, p, start);
        words[2] = features(grey_in(own) >> 2, aligned.texture, aligned.mismatch, aligned.offset);
        store_cells(cells + cell_at(level, x, y), level, x, cell(in_range(g, mark >= 0 ? start + aligned.step : start), grey_in(own), 0));

        ints checks = mark >= 0 ? (ints)(48) : mark == rejected(SPECKLE) ? (ints)(32) : mark == rejected(AMBIGUOUS) ? (ints)(16) : (ints)(0);
        words[3] = features(min(won >> INDEX_BITS, (ints)(MAX_MARGIN)), checks, signed_log(found - start), occlusion_at(right_view, g, p, start));
        ints beside = cost_at(right, g, p, descriptors, start - 32) + cost_at(right, g, p, descriptors, start + 32);
        words[4] = features(cost_at(right, g, p, descriptors, start), cost_at(right, g, p, descriptors, found), beside >> 1,
                            cost_at(right, g, p, descriptors, -16 * g.min_disparity));
        words[5] = features(room_at(g, p, start), shift_at(g, start), log_size(16 * (STEP * g.range - 1) - start),
                            2 * bits_set(descriptors.trusted));
        // A pole or a cable is too thin for the levels above to see.
        words[6] = features(7 * rows_matching(kept, g, p, found), signed_log(lead_at(filled, g, p, found)),
                            contrast_at(guide, g, p, grey_in(own), POLE_WIDTH, 0), contrast_at(guide, g, p, grey_in(own), 0, POLE_WIDTH));

        Rows rows = rows_of(weights, layer);
        NOT_UNROLLED for (int tile = 0; 2 * tile < level.words; tile++) {
            ints sums[8];
            start_sums(sums, &rows);
            UNROLLED for (int i = 0; i < 7; i++) add_word(sums, &rows, words[i]);
            store_tile(target + cell_at(level, x, y), level, x, tile, sums, layer);
        }
    }
    PROVE;
}

// Each cell chooses among its children, whose first channel is their logit. `spreads` get how far
// the nearest and the furthest child are from the choice, as two features.
kernel void pool(global const int *restrict finer_cells, global const int *restrict finer_activations,
                 global int *restrict cells, global short *restrict spreads, Level finer, Level level, PROOF) {
    FOR_PIXELS(level.width, level.height) {
        ints children[4], logits[4], nearest = 0, furthest = 0xffff;
        load_children(children, finer_cells, finer, x, y);
        load_children(logits, finer_activations, finer, x, y);
        UNROLLED for (int i = 0; i < 4; i++) {
            logits[i] &= 255;
            nearest = max(nearest, disparity_in(children[i])), furthest = min(furthest, disparity_in(children[i]));
            children[i] = cell(disparity_in(children[i]), grey_in(children[i]), logits[i]);
        }
        Choice choice = choose(children, logits, 4, ONE_SURFACE << finer.number);
        store_cells(cells + cell_at(level, x, y), level, x, cell(choice.disparity, grey_in(choice.best), trust_in(choice.best)));
        store_shorts(spreads + cell_at(level, x, y), log_size(nearest - choice.disparity) | log_size(furthest - choice.disparity) << 8);
    }
    PROVE;
}

// On a small level, `split` work-items share a cell's tiles, so that a GPU has enough to do.
kernel void encode_level(global const short *restrict spreads, global const int *restrict finer_activations,
                         global const int *restrict cells, global const RegionFeatures *restrict regions,
                         global int *restrict target, global const int4 *restrict weights, Geometry g, Level finer,
                         Level level, Layer layer, int split, PROOF) {
    FOR_PIXELS(level.width, split * level.height) {
        int first_tile = 0;
        if (split > 1) first_tile = y % split, y /= split;
        ints own = cells_near(cells, level, x, y, 0, 0, NEIGHBOURS), disparity = disparity_in(own), around[4], words[4];
        UNROLLED for (int i = 0; i < 4; i++) around[i] = cells_near(cells, level, x, y, i < 2 ? 2 * i - 1 : 0, i < 2 ? 0 : 2 * i - 5, NEIGHBOURS);
        describe_steps(words, around, own);

        ints spread = load_shorts(spreads + cell_at(level, x, y));
        Points p = middle_of(g, level.number, x, y);
        words[2] = features(spread & 255, spread >> 8, room_at(g, p, disparity), shift_at(g, disparity));
        // A region's features are two words of bytes.
        global const int *row = (global const int *)(regions + region_at(g, 0, p.y));
        ints first = p.x / REGION * 2, second = first + 1, low = gather(int, row, first), high = gather(int, row, second);
        words[3] = features(low >> 2 & 63, low >> 10 & 63, low >> 26 & 63, high >> 10 & 63);

        NOT_UNROLLED for (int tile = first_tile; 2 * tile < level.words; tile += split) {
            Rows rows = rows_of(weights, layer) + 2 * tile * (5 + 4 * finer.words);
            ints sums[8];
            start_sums(sums, &rows);
            global const int *children = finer_activations + cell_at(finer, 2 * x, 2 * y);
            NOT_UNROLLED for (int word = 0; word < finer.words; word++, children += finer.plane) {
                load_pairs(around, children);
                load_pairs(around + 2, children + finer.pitch);
                UNROLLED for (int i = 0; i < 4; i++) add_word(sums, &rows, around[i]);
            }
            UNROLLED for (int i = 0; i < 4; i++) add_word(sums, &rows, words[i]);
            store_tile(target + cell_at(level, x, y), level, x, tile, sums, layer);
        }
    }
    PROVE;
}
