// From level 0 to an estimate for each pixel, out of the four nearest cells.
//
// Where the 3x3 cells lie on one surface, a pixel interpolates. At an edge it chooses by its own
// grey, and its score falls by the weight that other surfaces had. A work-item makes the 2x2 pixels
// of each of its cells.

// `said` are the candidates' verdicts.
INLINE ints interpolated(const ints candidates[4], const ints said[4]) {
    ints disparity = 8, score = 0;
    UNROLLED for (int i = 0; i < 4; i++) {
        const int weight = (3 - i % 2 * 2) * (3 - i / 2 * 2);
        disparity += weight * disparity_in(candidates[i]), score += weight * (said[i] & 255);
    }
    return disparity >> 4 | score >> 4 << 16 | said[0] >> 8 << 24;
}

INLINE ints chosen(const ints c[8], const ints candidates[4], const ints said[4], ints grey, int across, int down) {
    ints estimates[4], logits[4], scores = 0;
    UNROLLED for (int i = 0; i < 4; i++) {
        ints other = grey_in(candidates[i]), gap = disparity_in(candidates[i]) - disparity_in(candidates[0]);
        logits[i] = affinity(c, candidates[i], log_size(8 * (other - grey)), log_size(8 * (other - grey_in(candidates[0]))),
                             (255 - (said[i] & 255)) >> 2, gap, across * (i % 2 * 4 - 1), down * (i / 2 * 4 - 1));
        estimates[i] = disparity_in(candidates[i]) | said[i] << 16;
    }
    Choice choice = choose(estimates, logits, 4, ONE_SURFACE);
    UNROLLED for (int i = 0; i < 4; i++) scores += logits[i] * (said[i] & 255);
    return choice.disparity | divided(scores, choice.all) << 16 | (choice.best & -0x1000000);
}

kernel void to_pixels(global const uchar *restrict left_image, global const int *restrict cells,
                      global const int *restrict verdicts, global const int *restrict activations,
                      global int *restrict estimates, global const int4 *restrict weights, Geometry g, Level level,
                      Layer head, PROOF) {
    FOR_PIXELS(level.width, level.height) {
        ints around[9], nearest = 0, furthest = 0xffff, c[8];
        UNROLLED for (int i = 0; i < 9; i++) {
            around[i] = cells_near(cells, level, x, y, i % 3 - 1, i / 3 - 1, NEIGHBOURS);
            nearest = max(nearest, disparity_in(around[i])), furthest = min(furthest, disparity_in(around[i]));
        }
        bool has_edge = any_lane(nearest - furthest > ONE_SLOPE);
        UNROLLED for (int i = 0; i < 8; i++) c[i] = 0;
        if (has_edge) {
            Rows rows = rows_of(weights, head);
            start_sums(c, &rows);
            add_cells(c, &rows, activations + cell_at(level, x, y), level, NEIGHBOURS);
            finish_head(c, head);
        }

        NOT_UNROLLED for (int row = 0; row < ROLLED(2); row++) {
            global const uchar *greys = left_image + min(2 * y + row, g.image_height - 1) * g.image_width;
            int down = 2 * row - 1;
            ints pair[2];
            UNROLLED for (int side = 0; side < 2; side++) {
                ints candidates[4], said[4];
                UNROLLED for (int i = 0; i < 4; i++) {
                    const int dx = i % 2 * (2 * side - 1);
                    candidates[i] = i < 2 ? around[4 + dx] : row ? around[7 + dx] : around[1 + dx];
                    said[i] = cells_near(verdicts, level, x, y, dx, i / 2 * down, NEIGHBOURS);
                }
                pair[side] = interpolated(candidates, said);
                if (has_edge) {
                    ints column = min(2 * (x + LANE) + side, (ints)(g.image_width - 1));
                    ints at_edge = chosen(c, candidates, said, gather_ints(greys, column), 2 * side - 1, down);
                    pair[side] = nearest - furthest > ONE_SLOPE ? at_edge : pair[side];
                }
            }
            global int *first = estimates + (2 * y + row) * g.image_pitch + 2 * x;
#if LANES == 1
            *(global int2 *)first = make_int2(pair[0], pair[1]);
#else
            UNALIGNED(global, int16, first) = ((int16)(pair[0], pair[1])).s08192a3b4c5d6e7f;
#endif
        }
    }
    PROVE;
}
