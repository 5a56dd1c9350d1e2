// Semi-global matching for CPU cores: explicit vectors, no barriers, one byte stored a cell.
//
// A point's cells run from the last index to the first, so that they meet the right image's
// columns in order. There are CELLS of them, a multiple of 32, and the first SPARE are past the
// range. The volume holds summed quarter penalties, strip by strip of STRIP paths, so the
// vertical paths stream through it and the upward one finds it in the cache. Where two columns
// split the paths, each has half of the byte.

#define CELLS ((RANGE + 31) / 32 * 32)
#define SPARE (CELLS - RANGE)
#define VECTORS (CELLS / WIDTH)

// The path costs at one point, between two cells of BEYOND.
typedef struct {
    uchar cells[32 + CELLS + 32] __attribute__((aligned(32)));
    int least, grey;
} Path;

INLINE size_t volume_at(Band band, uint shared, int row) {
    return ((size_t)(shared / STRIP * band.rows + row) * STRIP + shared % STRIP) * CELLS;
}

INLINE Bytes padded(Bytes cells, int v, int filler) {
    return v * WIDTH < SPARE ? (BYTE_NUMBERS < EACH(SPARE - v * WIDTH) ? EACH(filler) : cells) : cells;
}

INLINE void begin(Path *path, int grey) {
    for (int i = 0; i < CELLS; i++) path->cells[32 + i] = 0;
    path->cells[31] = path->cells[32 + CELLS] = BEYOND;
    path->least = 0;
    path->grey = grey;
}

INLINE void count_costs(Bytes costs[VECTORS], uint2 left, global const uchar *right_bytes, Geometry g, int x, int y) {
    uint trusted = trusted_bits(left);
    int column = seen_at(g, x, CELLS - 1);
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        costs[v] = EACH(0);
        UNROLLED for (int i = 0; i < 4; i++) {
            Bytes right = bytes_at(global, right_bytes + right_at(g, column, 4 * y + i) + v * WIDTH);
            Bytes differing = right ^ EACH(left.x >> 8 * i);
            costs[v] += count_bits(8 * i < CENSUS_BITS ? differing & EACH(trusted >> 8 * i) : differing);
        }
    }
    if (column < 0 || column + CELLS > g.right_width) {
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            int first = clamp(-column - v * WIDTH, 0, WIDTH), end = clamp(g.right_width - column - v * WIDTH, 0, WIDTH);
            costs[v] = (Bytes)(BYTE_NUMBERS - EACH(first)) < EACH(end - first) ? costs[v] : EACH(unseen_cost(trusted));
        }
    }
}

// Moves a path on by one point, and adds its quarter penalties to `sums`. `dy` is its direction.
INLINE void advance(Path *path, Bytes sums[VECTORS], const Bytes costs[VECTORS], int grey, Penalties penalties, int dy) {
    Bytes from_below = EACH(dy > 0 ? penalties.p1_ground : penalties.p1), from_above = EACH(dy < 0 ? penalties.p1_ground : penalties.p1);
    Bytes ceiling = EACH(path->least + jump_penalty(penalties, grey, path->grey));
    Bytes next[VECTORS], least = EACH(BEYOND);
    uchar *cells = path->cells + 32;
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        uchar *own = cells + v * WIDTH;
        Bytes stepped = lower(bytes_at(private, own + 1) + from_below, bytes_at(private, own - 1) + from_above);
        Bytes penalty = lower(lower(stepped, bytes_at(private, own)), ceiling) - EACH(path->least - ROUNDING);
        sums[v] += penalty >> EACH(2);
        next[v] = padded(penalty + costs[v], v, BEYOND);
        least = lower(least, next[v]);
    }
    UNROLLED for (int v = 0; v < VECTORS; v++) bytes_at(private, cells + v * WIDTH) = next[v];
    path->least = lowest_lane(least);
    path->grey = grey;
}

#define LOAD(vectors, from) UNROLLED for (int v = 0; v < VECTORS; v++) vectors[v] = bytes_at(global, from + v * WIDTH)
#define STORE(to, vectors) UNROLLED for (int v = 0; v < VECTORS; v++) bytes_at(global, to + v * WIDTH) = vectors[v]

INLINE void sweep_strip(global const uint2 *left, global const uchar *right_bytes,
                        global uchar *volume, global uchar *carries, Geometry g, Penalties penalties,
                        Band band, bool up) {
    Path paths[STRIP];
    int paths_across = column_paths(g), first = get_global_id(0) * STRIP, columns = min(STRIP, paths_across - first);
    int dy = up ? -1 : 1, row = up ? band.rows - 1 : 0;
    int before = slot_before(g, band, up), after = slot_after(g, band, up);
    for (int i = 0; i < columns; i++) {
        begin(paths + i, grey_of(left[at(g, line_taken(first + i, SHARED_COLUMNS, up, g.width), band.first_row + row - dy)]));
        if (before < 0) continue;
        paths[i].least = BEYOND;
        for (int cell = 0; cell < CELLS; cell++) {
            paths[i].cells[32 + cell] = carries[(before * paths_across + first + i) * CELLS + cell];
            paths[i].least = min(paths[i].least, (int)paths[i].cells[32 + cell]);
        }
    }
    for (int step = 0; step < band.rows; step++, row += dy) {
        int y = band.first_row + row;
        global uchar *stored = volume + volume_at(band, first, row);
        for (int i = 0; i < columns; i++, stored += CELLS) {
            int x = line_taken(first + i, SHARED_COLUMNS, up, g.width);
            uint2 pixel = left[at(g, x, y)];
            Bytes costs[VECTORS], sums[VECTORS] = {EACH(0)};
            count_costs(costs, pixel, right_bytes, g, x, y);
            advance(paths + i, sums, costs, grey_of(pixel), penalties, dy);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                if (up) sums[v] = bytes_at(global, stored + v * WIDTH) + (SHARED_COLUMNS > 1 ? sums[v] << EACH(4) : sums[v]);
            }
            STORE(stored, sums);
        }
    }
    for (int i = 0; i < columns && after >= 0; i++) {
        for (int cell = 0; cell < CELLS; cell++) carries[(after * paths_across + first + i) * CELLS + cell] = paths[i].cells[32 + cell];
    }
}

// Both vertical paths. One work-item a strip.
kernel void aggregate_columns(global const uint2 *restrict left, global const uchar *restrict right_bytes,
                              global uchar *restrict volume, global uchar *restrict carries, Geometry g,
                              Penalties penalties, Band band, PROOF) {
    if (!band.is_prepass) sweep_strip(left, right_bytes, volume, carries, g, penalties, band, false);
    sweep_strip(left, right_bytes, volume, carries, g, penalties, band, true);
    PROVE;
}

// The cheapest sum and its index, the lowest of equals, as a winner word; and the margin.
INLINE uint cheapest(const Bytes sums[VECTORS], int *margin) {
    Bytes least = sums[0];
    UNROLLED for (int v = 1; v < VECTORS; v++) least = lower(least, sums[v]);
    uchar sum = lowest_lane(least);
    int index = 0;
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        int after = lanes_after_last(sums[v], sum);
        index = after < WIDTH ? after : index + WIDTH;
    }

    Bytes rival = EACH(WORST_SUM);
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        int first_beside = clamp(CELLS - 2 - index - v * WIDTH, -3, WIDTH);
        rival = lower(rival, (Bytes)(BYTE_NUMBERS - EACH(first_beside)) < EACH(3) ? EACH(WORST_SUM) : sums[v]);
    }
    *margin = lowest_lane(rival) - sum;
    return winner(sum, index);
}

// Adds a point's vertical penalties and its costs to the horizontal ones, and stores its winner.
INLINE void take_winner(const Bytes horizontal[VECTORS], global const uchar *vertical, const Bytes costs[VECTORS],
                        global uint *winners, global uint *right_view, Geometry g, int x, int y) {
    Bytes sums[VECTORS];
    LOAD(sums, vertical);
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        if (SHARED_COLUMNS > 1) sums[v] = (x & 1 ? sums[v] >> EACH(3) : sums[v] + sums[v]) & EACH(30);
        sums[v] = padded(sums[v] + horizontal[v] + costs[v], v, WORST_SUM);
    }
    int margin;
    uint best = cheapest(sums, &margin);
    int index = index_of(best), column = seen_at(g, x, index);
    winners[at(g, x, y)] = winner(margin, index);
    if (in_view(g, column)) {
        global uint *best_left = right_view + at(g, column / COLUMNS, y);
        *best_left = max(*best_left, winner(WORST_SUM - strength_of(best), index));
    }
}

// Both horizontal paths and the winners, as winner_takes_all gives them. A work-item takes a run of
// rows, and keeps one piece's costs and rightward penalties in its part of `scratch`.
kernel void aggregate_rows(global const uint2 *restrict left, global const uchar *restrict right_bytes,
                           global const uchar *restrict volume, global uchar *restrict scratch,
                           global uint *restrict winners, global uint *restrict right_view, Geometry g,
                           Penalties penalties, Band band, int piece, PROOF) {
    int item = get_global_id(0), items = get_global_size(0), lines = row_paths(band.rows);
    scratch += (size_t)item * piece * 2 * CELLS;
    for (int shared = lines * item / items; shared < lines * (item + 1) / items; shared++) {
        int top = line_taken(shared, SHARED_ROWS, false, band.rows), bottom = line_taken(shared, SHARED_ROWS, true, band.rows);
        for (int first = 0; first < g.width; first += piece) {
            int end = min(first + piece, g.width), y = band.first_row + top;
            Path path;
            begin(&path, 0);
            for (int x = max(first - LEAD_IN, 0); x < end; x++) {
                uint2 pixel = left[at(g, x, y)];
                Bytes costs[VECTORS], sums[VECTORS] = {EACH(0)};
                count_costs(costs, pixel, right_bytes, g, x, y);
                advance(&path, sums, costs, grey_of(pixel), penalties, 0);
                global uchar *kept = scratch + 2 * max(x - first, 0) * CELLS;
                STORE(kept, costs);
                STORE(kept + CELLS, sums);
            }
            y = band.first_row + bottom;
            begin(&path, 0);
            for (int x = min(end + LEAD_IN, g.width) - 1; x >= first; x--) {
                uint2 pixel = left[at(g, x, y)];
                global const uchar *kept = scratch + 2 * (min(x, end - 1) - first) * CELLS;
                Bytes costs[VECTORS], sums[VECTORS];
                if (SHARED_ROWS > 1 || x >= end) count_costs(costs, pixel, right_bytes, g, x, y);
                else LOAD(costs, kept);
                LOAD(sums, kept + CELLS);
                advance(&path, sums, costs, grey_of(pixel), penalties, 0);
                if (x >= end) continue;
                take_winner(sums, volume + volume_at(band, (uint)x / SHARED_COLUMNS, bottom), costs, winners, right_view, g, x, y);
                if (SHARED_ROWS == 1 || top == bottom) continue;
                LOAD(costs, kept);
                take_winner(sums, volume + volume_at(band, (uint)x / SHARED_COLUMNS, top), costs, winners, right_view, g, x, y - 1);
            }
        }
    }
    PROVE;
}
