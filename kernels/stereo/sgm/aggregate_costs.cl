// SGM aggregation of all four paths of a band in one launch, for GPUs: half a byte stored for each cell and path.
//
// A group walks LINES columns, or one piece of LINES rows, in one direction, with CHUNKS work-items on each. A step has
// one barrier, across which each chunk shares a summary: its lowest cost and its two end cells. The
// next step's descriptors are loaded before that barrier, and along a row all but COLUMNS of them
// are already in registers. Groups come in the order downward, upward, rightward, leftward.

#define SUMMARY_PITCH (LINES + 4)  // spreads a line's chunks over the memory banks
#define SUMMARIES ((CHUNKS + 2) * SUMMARY_PITCH)

INLINE uint summarise(const uint path[WORDS]) {
    return lowest_cell(path) << 24 | (path[WORDS - 1] >> 8 & 0xff0000) | (path[0] << 8 & 0xff00);
}

// Moves the window to `first`, one step on.
INLINE void slide(uint window[CHUNK], global const uint *first, int dx) {
    if (dx > 0) {
        UNROLLED for (int j = CHUNK - 1; j >= COLUMNS; j--) window[j] = window[j - COLUMNS];
        UNROLLED for (int j = 0; j < COLUMNS; j++) window[j] = first[-j];
    } else if (dx < 0) {
        UNROLLED for (int j = 0; j < CHUNK - COLUMNS; j++) window[j] = window[j + COLUMNS];
        UNROLLED for (int j = CHUNK - COLUMNS; j < CHUNK; j++) window[j] = first[-j];
    } else {
        load_window(window, first);
    }
}

// Moves a chunk's path costs on by one point, and returns its penalties. `of_line` are the line's
// summaries, `own` is this chunk's, and `p1` the penalties for a step from below and from above.
INLINE Nibbles advance(uint path[WORDS], const uint costs[WORDS], local const uint *of_line, local const uint *own,
                       uint2 p1, bool symmetric, int jump, int chunk) {
    uint least = of_line[0];
    UNROLLED for (int other = 1; other < CHUNKS; other++) least = min(least, of_line[other * SUMMARY_PITCH]);
    uint floor = (least >> 24) * ONES, ceiling = floor + jump * ONES;
    uint below = path[WORDS - 1] << 8 | (own[-SUMMARY_PITCH] >> 16 & 0xff);
    uint last_above = path[0] >> 8 | (own[SUMMARY_PITCH] << 16 & 0xff000000);

    uint penalty[WORDS];
    UNROLLED for (int k = 0; k < WORDS; k++) {
        uint above = k + 1 < WORDS ? path[k + 1] : last_above;
        // The symmetric form finds half of its minima already made, by `summarise`.
        uint stepped = symmetric ? lowest(below, above) + p1.x : lowest(below + p1.x, above + p1.y);
        penalty[k] = lowest(stepped, lowest(path[k], ceiling)) - floor + ROUNDING * ONES;
        below = path[k];
        path[k] = padded(penalty[k] + costs[k], k, chunk, BEYOND);
    }
    uint pairs[WORDS / 2];
    UNROLLED for (int j = 0; j < WORDS / 2; j++) pairs[j] = choose(0x0f0f0f0fu, penalty[2 * j] >> 2, penalty[2 * j + 1] << 2);
    return joined(pairs);
}

// Walks from `first` to `end`, or back. `dx` is a constant at each call, so that each kind of line
// gets a loop of its own.
INLINE void sweep(global const uint2 *left, global const uint *right, global Nibbles *volume,
                  global uint *carries, local uint *summaries, Geometry g, Penalties penalties, Band band, int group,
                  int first, int end, const int dx, int dy) {
    // Neighbouring work-items take what lies side by side in memory.
    const bool vertical = dx == 0;
    uint item = get_local_id(0);
    int line_in_group = vertical ? item % LINES : item / CHUNKS, chunk = vertical ? item / LINES : item % CHUNKS;
    int lines = vertical ? g.width : band.rows, shared = group * LINES + line_in_group;
    bool active = shared < (vertical ? column_paths(g) : row_paths(band.rows)), backward = dx == -1 || dy == -1;
    int lead_in = vertical ? 0 : min(backward ? g.width - end : first, LEAD_IN);
    int line = line_taken(shared, vertical ? SHARED_COLUMNS : SHARED_ROWS, backward, lines), start = backward ? end - 1 + lead_in : first - lead_in;
    int x = vertical ? line : start, row = vertical ? start : line, y = band.first_row + row;
    uint2 p1 = make_uint2(dy > 0 ? penalties.p1_ground : penalties.p1, dy < 0 ? penalties.p1_ground : penalties.p1) * ONES;

    uint path[WORDS], window[CHUNK];
    int slot = vertical && active ? slot_before(g, band, backward) : -1;
    UNROLLED for (int k = 0; k < WORDS; k++) path[k] = slot < 0 ? 0 : carries[along_column(g, x, slot, chunk) * WORDS + k];
    int previous_grey = grey_of(left[at(g, x - dx, y - dy)]), column = seen_at(g, x, chunk * CHUNK);
    volume += vertical ? along_column(g, x, row, chunk) : along_row(g, x, row, chunk);
    left += at(g, x, y);
    right += right_at(g, column, y);
    uint2 pixel = *left;
    load_window(window, right);

    // The summaries alternate between two halves. Each has a row of BEYOND above and below.
    int half_in_use = 0;
    summaries += SUMMARY_PITCH + line_in_group;
    if (chunk == 0) {
        summaries[-SUMMARY_PITCH] = summaries[CHUNKS * SUMMARY_PITCH] = BEYOND * ONES;
        summaries[SUMMARIES - SUMMARY_PITCH] = summaries[SUMMARIES + CHUNKS * SUMMARY_PITCH] = BEYOND * ONES;
    }

    for (int step = -lead_in; step < end - first; step++) {
        local uint *of_line = summaries + half_in_use, *own = of_line + chunk * SUMMARY_PITCH;
        *own = summarise(path);
        half_in_use = SUMMARIES - half_in_use;

        uint costs[WORDS];
        count_costs(costs, pixel, window, column, g);
        int jump = jump_penalty(penalties, grey_of(pixel), previous_grey);
        previous_grey = grey_of(pixel);

        // The last step's loads land in the apron and the guard.
        column += COLUMNS * dx;
        left += dy * g.pitch + dx;
        right += COLUMNS * (dy * g.pitch + dx);
        pixel = *left;
        slide(window, right, dx);

        barrier(CLK_LOCAL_MEM_FENCE);
        Nibbles quarters = advance(path, costs, of_line, own, p1, !vertical, jump, chunk);
        if (active && step >= 0) *volume = quarters;
        volume += (dy * column_paths(g) + dx) * CHUNKS;
    }

    slot = vertical && active ? slot_after(g, band, backward) : -1;
    if (slot >= 0) {
        UNROLLED for (int k = 0; k < WORDS; k++) carries[along_column(g, x, slot, chunk) * WORDS + k] = path[k];
    }
}

kernel void GROUP_OF(LINES * CHUNKS)
aggregate_costs(global const uint2 *restrict left, global const uint *restrict right,
                global Nibbles *rightward, global Nibbles *leftward, global Nibbles *downward,
                global Nibbles *upward, global uint *carries, Geometry geometry, Penalties penalties,
                Band rows, int piece, PROOF) {
    SHARED uint summaries[2 * SUMMARIES];
    // Without these copies NVIDIA's compiler loads the fields anew at each use, at a cost of up to 20%.
    Geometry g = geometry;
    Band band = rows;
    int column_groups = (column_paths(g) + LINES - 1) / LINES, pieces = (g.width + piece - 1) / piece;
    int row_groups = (row_paths(band.rows) + LINES - 1) / LINES;
    int group = group_id(0) + (band.is_prepass ? column_groups : 0), horizontal = group - 2 * column_groups;
    int first = horizontal / row_groups % pieces * piece, end = min(first + piece, g.width);
    if (horizontal < 0) {
        bool up = group >= column_groups;
        sweep(left, right, up ? upward : downward, carries, summaries, g, penalties, band,
              group % column_groups, 0, band.rows, 0, up ? -1 : 1);
    } else if (horizontal < row_groups * pieces) {
        sweep(left, right, rightward, carries, summaries, g, penalties, band, horizontal % row_groups, first, end, 1, 0);
    } else {
        sweep(left, right, leftward, carries, summaries, g, penalties, band, horizontal % row_groups, first, end, -1, 0);
    }
    PROVE;
}
