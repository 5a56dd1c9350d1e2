// Sums the four paths and picks each grid point's cheapest index, for GPUs.
//
// A winner's strength is its margin, 0..127, over the cheapest index that is not beside it. The right
// view's disparity is the lowest-cost left winner that matches each right pixel.
//
// A group takes LINES points of each row that shares a path, with CHUNKS work-items on each.

// Adds two paths' penalties. The low halves' sum is what the high halves leave of the whole words' sum.
INLINE void add_paths(uint sums[WORDS], Nibbles forward, Nibbles backward) {
    UNROLLED for (int j = 0; j < WORDS / 2; j++) {
        uint a = pair_of(forward, j), b = pair_of(backward, j), high = (a >> 4 & 0x0f0f0f0fu) + (b >> 4 & 0x0f0f0f0fu);
        sums[2 * j] += a + b - 16 * high;
        sums[2 * j + 1] += high;
    }
}

// A chunk's cheapest sum and its index, as a winner word.
INLINE uint cheapest(uint sums[WORDS], int chunk) {
    uint least = WORST_SUM * ONES, least_word = 0, best = ~0u;
    UNROLLED for (int k = 0; k < WORDS; k++) {
        sums[k] = padded(sums[k], k, chunk, WORST_SUM);
        uint better = where_less(sums[k], least);
        least = choose(better, sums[k], least);
        least_word = choose(better, k * ONES, least_word);
    }
    UNROLLED for (int b = 0; b < 4; b++) {
        best = min(best, winner(least >> 8 * b & 0xff, chunk * CHUNK + b * WORDS + (least_word >> 8 * b & 0xff)));
    }
    return best;
}

kernel void GROUP_OF(LINES * CHUNKS)
winner_takes_all(global const uint2 *restrict left, global const uint *restrict right,
                 global const Nibbles *restrict rightward, global const Nibbles *restrict leftward,
                 global const Nibbles *restrict downward, global const Nibbles *restrict upward,
                 global uint *winners, global uint *right_view, Geometry g, Band band, PROOF) {
    SHARED uint bests[CHUNKS][LINES], rivals[CHUNKS][LINES];
    int line_in_group = get_local_id(0) % LINES, chunk = get_local_id(0) / LINES, first = chunk * CHUNK;
    int wanted_x = group_id(0) * LINES + line_in_group, x = min(wanted_x, g.width - 1), top = SHARED_ROWS * group_id(1);
    uint horizontal[WORDS];
    UNROLLED for (int k = 0; k < WORDS; k++) horizontal[k] = 0;
    add_paths(horizontal, rightward[along_row(g, x, top, chunk)], leftward[along_row(g, x, top, chunk)]);

    // A last row without a partner is done twice, to the same effect.
    for (int i = 0; i < ROLLED(SHARED_ROWS); i++) {
        int row = min(top + i, band.rows - 1), y = band.first_row + row, column = seen_at(g, x, first);
        Nibbles vertical = (x % SHARED_COLUMNS ? upward : downward)[along_column(g, x, row, chunk)];
        Nibbles opposite = SHARED_COLUMNS > 1 ? vertical : upward[along_column(g, x, row, chunk)];
        uint sums[WORDS], window[CHUNK];
        load_window(window, right + right_at(g, column, y));
        count_costs(sums, left[at(g, x, y)], window, column, g);
        UNROLLED for (int k = 0; k < WORDS; k++) sums[k] += horizontal[k];
        add_paths(sums, vertical, opposite);
        uint best = cheapest(sums, chunk);
        bests[chunk][line_in_group] = best;
        barrier(CLK_LOCAL_MEM_FENCE);

        // Neighbours mostly win in the same chunk, so most work-items pass over the second search together.
        uint rival = strength_of(best);
        UNROLLED for (int other = 0; other < CHUNKS; other++) best = min(best, bests[other][line_in_group]);
        int index = index_of(best), sum = strength_of(best);
        if (index >= first - 1 && index <= first + CHUNK) {
            UNROLLED for (int k = 0; k < WORDS; k++) sums[k] |= where_within(k, index - first - 1, index - first + 2);
            rival = lowest_cell(sums);
        }
        rivals[chunk][line_in_group] = rival;
        barrier(CLK_LOCAL_MEM_FENCE);

        if (chunk == 0 && wanted_x < g.width) {
            UNROLLED for (int other = 1; other < CHUNKS; other++) rival = min(rival, rivals[other][line_in_group]);
            winners[at(g, x, y)] = winner(rival - sum, index);
            column = seen_at(g, x, index);
            if (in_view(g, column)) atomic_max(right_view + at(g, column / COLUMNS, y), winner(WORST_SUM - sum, index));
        }
    }
    PROVE;
}
