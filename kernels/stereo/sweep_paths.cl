// All four paths of a band in one launch, for GPUs: half a byte stored for each cell and path.
//
// A group walks LINES rows or columns in one direction, with CHUNKS work-items on each. A step has
// one barrier, across which a chunk tells the others its lowest cost and its two end cells. The
// next step's descriptors are loaded before that barrier, and along a row all but STRIDE of them
// are already in registers. Groups come in the order rightward, leftward, downward, upward.

#define NOTES_PITCH (LINES + 4)  // spreads a line's chunks over the memory banks
#define NOTES ((CHUNKS + 2) * NOTES_PITCH)

INLINE uint note(const uint path[WORDS]) {
    return lowest_cell(path) << 24 | (path[0] & 0xff) << 8 | path[WORDS - 1] >> 24;
}

kernel __attribute__((reqd_work_group_size(LINES * CHUNKS, 1, 1)))
void sweep_paths(global const uint2 *restrict left, global const uint *restrict right,
                 global Nibbles *rightward, global Nibbles *leftward, global Nibbles *downward, global Nibbles *upward,
                 global uint *carries, int8 geometry, int4 penalties, int4 rows) {
    local uint notes[2 * NOTES];
    Geometry g = unpack(geometry);
    Band band = unpack_band(rows);

    int row_groups = (band.rows + LINES - 1) / LINES, column_groups = (g.width + LINES - 1) / LINES;
    int group = get_group_id(0) + (band.scouting ? 2 * row_groups + column_groups : 0);
    bool vertical = group >= 2 * row_groups;
    if (vertical) group -= 2 * row_groups;
    bool backward = group >= (vertical ? column_groups : row_groups);
    if (backward) group -= vertical ? column_groups : row_groups;

    // Neighbouring work-items take what lies side by side in memory.
    int item = get_local_id(0);
    int seat = vertical ? item % LINES : item / CHUNKS, chunk = vertical ? item / LINES : item % CHUNKS;
    int lines = vertical ? g.width : band.rows, steps = vertical ? band.rows : g.width;
    bool active = group * LINES + seat < lines;
    int line = min(group * LINES + seat, lines - 1), start = backward ? steps - 1 : 0;
    int x = vertical ? line : start, row = vertical ? start : line, y = band.first_row + row;
    int sign = backward ? -1 : 1, dx = vertical ? 0 : sign, dy = vertical ? sign : 0;

    global Nibbles *volume = vertical ? (backward ? upward : downward) + along_column(g, x, row, chunk)
                                      : (backward ? leftward : rightward) + along_row(g, x, row, chunk);
    int volume_step = (dy * g.width + dx) * CHUNKS;
    uint from_below = (dy > 0 ? penalties.y : penalties.x) * ONES;
    uint from_above = (dy < 0 ? penalties.y : penalties.x) * ONES;

    uint path[WORDS], window[CHUNK];
    int slot = vertical ? slot_before(g, band, backward) : -1;
    UNROLL for (int k = 0; k < WORDS; k++) {
        path[k] = slot < 0 || !active ? 0 : carries[along_column(g, x, slot, chunk) * WORDS + k];
    }
    int previous_grey = grey_of(left[at(g, x - dx, y - dy)]);
    int column = seen_at(g, x, chunk * CHUNK);
    left += at(g, x, y);
    right += right_at(g, column, y);
    uint2 pixel = *left;
    load_window(window, right);

    if (chunk == 0) {
        UNROLL for (int side = 0; side < 2; side++) {
            notes[side * NOTES + seat] = notes[side * NOTES + (CHUNKS + 1) * NOTES_PITCH + seat] = BEYOND * ONES;
        }
    }

    for (int step = 0; step < steps; step++) {
        local uint *told = notes + (step & 1) * NOTES + NOTES_PITCH + seat;
        told[chunk * NOTES_PITCH] = note(path);

        uint costs[WORDS];
        count_costs(costs, pixel, window, column, g);
        int jump = jump_penalty(penalties, grey_of(pixel), previous_grey);
        previous_grey = grey_of(pixel);

        // The last step's loads land in the apron and the guard.
        column += STRIDE * dx;
        left += dy * g.pitch + dx;
        right += STRIDE * (dy * g.pitch + dx);
        pixel = *left;
        if (vertical) {
            load_window(window, right);
        } else if (backward) {
            UNROLL for (int j = 0; j < CHUNK; j++) window[j] = j < CHUNK - STRIDE ? window[j + STRIDE] : right[-j];
        } else {
            UNROLL for (int j = CHUNK - 1; j >= 0; j--) window[j] = j >= STRIDE ? window[j - STRIDE] : right[-j];
        }

        barrier(CLK_LOCAL_MEM_FENCE);

        uint least = told[0];
        UNROLL for (int other = 1; other < CHUNKS; other++) least = min(least, told[other * NOTES_PITCH]);
        uint floor = (least >> 24) * ONES, ceiling = floor + jump * ONES;
        uint below = path[WORDS - 1] << 8 | (told[(chunk - 1) * NOTES_PITCH] & 0xff);
        uint last_above = path[0] >> 8 | told[(chunk + 1) * NOTES_PITCH] >> 8 << 24;

        uint penalty[WORDS];
        UNROLL for (int k = 0; k < WORDS; k++) {
            uint above = k + 1 < WORDS ? path[k + 1] : last_above;
            uint cheapest = lowest(lowest(below + from_below, above + from_above), lowest(path[k], ceiling));
            penalty[k] = cheapest - floor + ROUNDING * ONES;
            below = path[k];
            path[k] = padded(penalty[k] + costs[k], chunk, BEYOND);
        }

        Quarters quarters;
        UNROLL for (int j = 0; j < WORDS / 2; j++) {
            quarters.pair[j] = choose(0x0f0f0f0fu, penalty[2 * j] >> 2, penalty[2 * j + 1] << 2);
        }
        if (active) volume[step * volume_step] = quarters.all;
    }

    slot = vertical && active ? slot_after(g, band, backward) : -1;
    if (slot >= 0) {
        UNROLL for (int k = 0; k < WORDS; k++) carries[along_column(g, x, slot, chunk) * WORDS + k] = path[k];
    }
}
