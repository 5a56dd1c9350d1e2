// From level 0 to each pixel of the outputs, out of the four nearest cells.
//
// Where the 3x3 cells lie on one surface, a pixel interpolates. At an edge it chooses by its own
// grey, and its score falls by the weight that other surfaces had.

#define TILE_PITCH (2 * TILE_WIDTH + 4)  // spreads a column over the memory banks

// An estimate with the reason and the cause of another.
INLINE ints rescored(ints other, ints disparity, ints score) { return estimate(disparity, score, 0, 0) | (other & -0x1000000); }

// `said` are the candidates' verdicts.
INLINE ints interpolated(const ints candidates[4], const ints said[4]) {
    ints disparity = 8, score = 0;
    UNROLLED for (int i = 0; i < 4; i++) {
        const int weight = (3 - i % 2 * 2) * (3 - i / 2 * 2);
        disparity += weight * disparity_in(candidates[i]), score += weight * score_in(said[i]);
    }
    return rescored(said[0] << 16, disparity >> 4, score >> 4);
}

INLINE ints chosen(const ints c[8], const ints candidates[4], const ints said[4], ints grey, int across, int down) {
    ints estimates[4], logits[4], scores = 0;
    UNROLLED for (int i = 0; i < 4; i++) {
        ints other = grey_in(candidates[i]), gap = disparity_in(candidates[i]) - disparity_in(candidates[0]);
        logits[i] = affinity(c, candidates[i], log_size(8 * (other - grey)), log_size(8 * (other - grey_in(candidates[0]))),
                             (255 - score_in(said[i])) >> 2, gap, across * (i % 2 * 4 - 1), down * (i / 2 * 4 - 1));
        estimates[i] = disparity_in(candidates[i]) | said[i] << 16;
    }
    Choice choice = choose(estimates, logits, 4, ONE_SURFACE);
    UNROLLED for (int i = 0; i < 4; i++) scores += logits[i] * score_in(said[i]);
    return rescored(choice.best, choice.disparity, quotients(scores, choice.all));
}

// The estimates of the 2x2 pixels of each cell, from `first` in a tile.
INLINE void upsample_cells(local int *first, global const uchar *left_image, global const int *cells, global const int *verdicts,
                           global const int *activations, global const int4 *weights, Geometry g, Level level, Layer head, int x, int y) {
    ints nearest = 0, furthest = 0xffff, c[8];
    UNROLLED for (int i = 0; i < 9; i++) {
        ints disparity = disparity_in(cells_near(cells, level, x, y, i % 3 - 1, i / 3 - 1, NEIGHBOURS));
        nearest = max(nearest, disparity), furthest = min(furthest, disparity);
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
        ints even = 0, odd = 0;
        UNROLLED for (int side = 0; side < ROLLED(2); side++) {
            ints candidates[4], said[4];
            UNROLLED for (int i = 0; i < 4; i++) {
                int dx = i % 2 * (2 * side - 1);
                candidates[i] = cells_near(cells, level, x, y, dx, i / 2 * down, NEIGHBOURS);
                said[i] = cells_near(verdicts, level, x, y, dx, i / 2 * down, NEIGHBOURS);
            }
            even = odd, odd = interpolated(candidates, said);
            if (has_edge) {
                ints column = min(2 * (x + LANE) + side, (ints)(g.image_width - 1));
                ints at_edge = chosen(c, candidates, said, gather(int, greys, column), 2 * side - 1, down);
                odd = nearest - furthest > ONE_SLOPE ? at_edge : odd;
            }
        }
#if LANES == 1
        first[row * TILE_PITCH] = even, first[row * TILE_PITCH + 1] = odd;
#else
        UNALIGNED(local, int16, first + row * TILE_PITCH) = ((int16)(even, odd)).s08192a3b4c5d6e7f;
#endif
    }
}

// A group of any size takes a tile of TILE_WIDTH x TILE_HEIGHT cells. It keeps their estimates in local
// memory, and then writes its pixels in the outputs' order, through which `upright` leads.
kernel void to_pixels(global const uchar *restrict left_image, global const int *restrict cells,
                      global const int *restrict verdicts, global const int *restrict activations,
                      global const int4 *restrict weights, Geometry g, Level level, Layer head, Strides upright,
                      OUTPUT_PARAMETERS(restrict), PROOF) {
    SHARED int tile[2 * TILE_HEIGHT * TILE_PITCH];
    uint item = get_local_id(0), items = get_local_size(0);
    int left = group_id(0) * TILE_WIDTH, top = group_id(1) * TILE_HEIGHT;
    NOT_UNROLLED for (uint i = item * LANES; i < TILE_WIDTH * TILE_HEIGHT; i += items * LANES) {
        int dx = i % TILE_WIDTH, dy = i / TILE_WIDTH;
        if (left + dx < level.width && top + dy < level.height) {
            upsample_cells(tile + 2 * (dy * TILE_PITCH + dx), left_image, cells, verdicts, activations, weights, g, level, head, left + dx, top + dy);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    bool is_turned = upright.column != 1;
    NOT_UNROLLED for (uint i = item; i < 4 * TILE_WIDTH * TILE_HEIGHT; i += items) {
        int dx = is_turned ? i / (2 * TILE_HEIGHT) : i % (2 * TILE_WIDTH), dy = is_turned ? i % (2 * TILE_HEIGHT) : i / (2 * TILE_WIDTH);
        int x = 2 * left + dx, y = 2 * top + dy;
        if (x < g.image_width && y < g.image_height) write_pixel(offset_of(upright, x, y), tile[dy * TILE_PITCH + dx], OUTPUT_ARGUMENTS);
    }
    PROVE;
}
