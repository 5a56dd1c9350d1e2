// Sums the four paths and picks each grid point's cheapest index, for GPUs.
//
// A winner's strength is its margin, 0..127, over the cheapest index that is not beside it. The right
// view's disparity is the lowest-cost left winner that matches each right pixel.
//
// A group takes LINES points of a row, with CHUNKS work-items on each.

kernel void GROUP_OF(LINES * CHUNKS)
winner_takes_all(global const uint2 *restrict left, global const uint *restrict right,
                 global const Nibbles *restrict rightward, global const Nibbles *restrict leftward,
                 global const Nibbles *restrict downward, global const Nibbles *restrict upward,
                 global uint *winners, global uint *right_view, Geometry g, int first_row, PROOF) {
    SHARED uint bests[CHUNKS][LINES], rivals[CHUNKS][LINES];
    int line_in_group = get_local_id(0) % LINES, chunk = get_local_id(0) / LINES, first = chunk * CHUNK;
    int wanted_x = group_id(0) * LINES + line_in_group, x = min(wanted_x, g.width - 1);
    int row = group_id(1), y = first_row + row;

    Nibbles paths[4];
    paths[0] = rightward[along_row(g, x, row, chunk)];
    paths[1] = leftward[along_row(g, x, row, chunk)];
    paths[2] = downward[along_column(g, x, row, chunk)];
    paths[3] = upward[along_column(g, x, row, chunk)];

    uint sums[WORDS], window[CHUNK];
    int column = seen_at(g, x, first);
    load_window(window, right + right_at(g, column, y));
    count_costs(sums, left[at(g, x, y)], window, column, g);

    // The low halves' sum is what the high halves leave of the whole words' sum.
    UNROLLED for (int j = 0; j < WORDS / 2; j++) {
        uint whole = 0, high = 0;
        UNROLLED for (int p = 0; p < 4; p++) whole += pair_of(paths[p], j), high += pair_of(paths[p], j) >> 4 & 0x0f0f0f0fu;
        sums[2 * j] += whole - 16 * high;
        sums[2 * j + 1] += high;
    }

    uint least = WORST_SUM * ONES, least_word = 0;
    UNROLLED for (int k = 0; k < WORDS; k++) {
        sums[k] = padded(sums[k], chunk, WORST_SUM);
        uint better = where_less(sums[k], least);
        least = choose(better, sums[k], least);
        least_word = choose(better, k * ONES, least_word);
    }
    uint best = ~0u;
    UNROLLED for (int b = 0; b < 4; b++) {
        best = min(best, winner(least >> 8 * b & 0xff, first + b * WORDS + (least_word >> 8 * b & 0xff)));
    }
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
        if (in_view(g, column)) atomic_max(right_view + at(g, column / STRIDE, y), winner(WORST_SUM - sum, index));
    }
    PROVE;
}
