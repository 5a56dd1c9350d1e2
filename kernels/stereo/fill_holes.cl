// Fills the holes between matches, and settles why each one is a hole.
//
// One bit a grid point says whether it has a match, once along the rows and once along the
// columns. A hole then finds its nearest matches by counting zeros, 32 points at a step.

static int words_for(int points) { return (points + 31) / 32; }

// Work-item i makes word i of `row_bits`, [y][x / 32], and of `column_bits`, [y / 32][x].
kernel void index_matches(global const short *restrict kept, global uint *restrict row_bits,
                          global uint *restrict column_bits, Geometry g, PROOF) {
    int i = get_global_id(0), row_words = words_for(g.width);
    if (i < row_words * g.height) {
        // A row's last word reads on into the gap, which holds no match.
        global const short *points = kept + at(g, i % row_words * 32, i / row_words);
        uint bits = 0;
        UNROLLED for (int bit = 0; bit < 32; bit++) bits |= (uint)(points[bit] >= 0) << bit;
        row_bits[i] = bits;
    }
    if (i < words_for(g.height) * g.width) {
        int x = i % g.width, first = i / g.width * 32;
        uint bits = 0;
        UNROLLED for (int bit = 0; bit < 32; bit++) bits |= (uint)(kept[at(g, x, min(first + bit, g.height))] >= 0) << bit;
        column_bits[i] = bits;
    }
    PROVE;
}

// The last set bit at or before `from`, searching back to the word of `limit`; or -1.
static int last_set(global const uint *words, int step, int from, int limit) {
    int word = from / 32;
    uint bits = words[word * step] & ~0u >> (31 - from % 32);
    while (!bits && word > limit / 32) bits = words[--word * step];
    return bits ? 32 * word + 31 - (int)clz(bits) : -1;
}

static int first_set(global const uint *words, int step, int from, int limit) {
    int word = from / 32;
    uint bits = words[word * step] & ~0u << from % 32;
    while (!bits && word < limit / 32) bits = words[++word * step];
    return bits ? 32 * word + 31 - (int)clz(bits & -bits) : -1;
}

// Above zero if the right camera sees something nearer than `index` on that line of sight, below
// zero if it sees further, and zero if it sees that or nothing.
static int nearer_in_right_view(global const uint *right_view, Geometry g, int x, int y, int index) {
    int column = seen_at(g, x, index);
    uint seen = in_view(g, column) ? right_view[at(g, column / COLUMNS, y)] : 0;
    int nearer_by = index_of(seen) - index;
    return seen && abs(nearer_by) > 1 ? nearer_by : 0;
}

// Carries the slant of the surface that starts at `start` on for `distance` points to its left.
static int extrapolated(global const short *start, int room, int distance, int range) {
    if (room <= SLANT_INSET + 2 * SLANT_BASE) return *start;
    int a = start[SLANT_INSET], b = start[SLANT_INSET + SLANT_BASE], c = start[SLANT_INSET + 2 * SLANT_BASE];
    bool flat = min(a, min(b, c)) >= 0 && abs(a + c - 2 * b) <= 1 && abs(a - *start) <= 1 && abs(a - c) <= SLANT_BASE / 2;
    return flat ? clamp(*start + (a - c) * distance / (2 * SLANT_BASE), 0, range - 1) : *start;
}

// A weighted quantile of the nearest matches to the left, right, top and bottom. A match weighs by
// its likeness in grey and its nearness, and hardly at all if the right camera sees past it. If one
// of them would be hidden from that camera, the hole is an occlusion, and a further quantile is taken.
static int from_background(global const short *kept, global const short *guide, global const uint *right_view,
                           global const uint *row_bits, global const uint *column_bits, Geometry g, int x, int y) {
    row_bits += y * words_for(g.width);
    int found[4], indices[4], weights[4], total = 0;
    found[0] = last_set(row_bits, 1, x, 0);
    found[1] = first_set(row_bits, 1, x, g.width - 1);
    found[2] = last_set(column_bits + x, g.width, y, 0);
    found[3] = first_set(column_bits + x, g.width, y, g.height - 1);
    bool hidden = false;
    UNROLLED for (int ray = 0; ray < 4; ray++) {
        indices[ray] = weights[ray] = 0;
        if (found[ray] < 0) continue;
        int there = ray < 2 ? at(g, found[ray], y) : at(g, x, found[ray]);
        int distance = abs(found[ray] - (ray < 2 ? x : y)), contrast = guide[there] - guide[at(g, x, y)];
        int seen = nearer_in_right_view(right_view, g, x, y, kept[there]);
        hidden |= seen > 0;
        indices[ray] = ray == 1 && found[0] < 0 ? extrapolated(kept + there, g.width - found[ray], distance, g.range) : kept[there];
        weights[ray] = (25600 / (100 + contrast * contrast) + 8) * ((int)clz(distance) - 17) * (ray < 2 ? 2 : 1) * (seen < 0 ? 1 : 8);
        total += weights[ray];
    }
    int needed = total * (hidden && found[0] >= 0 ? OCCLUDED_QUANTILE : OPEN_QUANTILE), chosen = INT_MAX;
    UNROLLED for (int ray = 0; ray < 4; ray++) {
        int reached = 0;
        UNROLLED for (int other = 0; other < 4; other++) reached += indices[other] <= indices[ray] ? weights[other] : 0;
        if (weights[ray] > 0 && 100 * reached >= needed) chosen = min(chosen, indices[ray]);
    }
    return total > 0 ? chosen : VOID;
}

// The nearest match within `radius`; of equals, the furthest from the camera.
static int from_nearest(global const short *kept, global const uint *row_bits, Geometry g, int x, int y, int radius) {
    uint none = winner(radius * radius + 1, 0), best = none;
    for (int step = 0; (step + 1) / 2 * ((step + 1) / 2) <= min(strength_of(best), radius * radius); step++) {
        int dy = step % 2 ? -(step + 1) / 2 : step / 2, row = y + dy;
        if (row < 0 || row >= g.height) continue;
        global const uint *bits = row_bits + row * words_for(g.width);
        UNROLLED for (int side = 0; side < 2; side++) {
            int found = side ? first_set(bits, 1, x, min(x + radius, g.width - 1)) : last_set(bits, 1, x, max(x - radius, 0));
            if (found >= 0) best = min(best, winner((found - x) * (found - x) + dy * dy, kept[at(g, found, row)]));
        }
    }
    return best < none ? index_of(best) : VOID;
}

// One work-item a grid point, or on a CPU a row. `filled` gets an index or VOID. `reasons` may be null.
kernel void fill_holes(global const short *restrict kept, global const short *restrict guide,
                       global const uint *restrict winners, global const uint *restrict right_view,
                       global const uint *restrict row_bits, global const uint *restrict column_bits,
                       global short *restrict filled, global short *restrict reasons, Geometry g, int method,
                       int radius, PROOF) {
    int y = get_global_id(1);
    if (y < g.height) {
        FOR_COLUMNS(x, g.width) {
            int here = at(g, x, y);
            int index = kept[here], reason = MEASURED;
            if (index < 0) {
                reason = reason_of(index);
                index = VOID;
                if (reason != MASKED && method == FILL_NEAREST) index = from_nearest(kept, row_bits, g, x, y, radius);
                if (reason != MASKED && method == FILL_BACKGROUND) {
                    index = from_background(kept, guide, right_view, row_bits, column_bits, g, x, y);
                    if (index < 0) index = index_of(winners[here]);
                }
                // A hidden point's own winner is arbitrary, and so is the test that caught it.
                if (index >= 0 && !in_view(g, seen_at(g, x, index))) reason = OUTSIDE_VIEW;
                else if (reasons && index >= 0 && nearer_in_right_view(right_view, g, x, y, index) > 0) reason = OCCLUDED;
            }
            filled[here] = index;
            if (reasons) reasons[here] = reason;
        }
    }
    PROVE;
}
