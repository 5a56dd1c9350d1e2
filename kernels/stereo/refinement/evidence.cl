// What the images say of a disparity. A cell is judged at the grid point in its middle.

#if LANES == 1
#define bits_set popcount
#else
INLINE ints bits_set(ints word) { return count_byte_bits(word) * 0x01010101 >> 24; }
#endif

// On level 0 they are neighbours, from column `first`; else that is -1.
typedef struct { ints x; int y, first; } Points;

INLINE Points middle_of(Geometry g, int level, int x, int y) {
    int inset = 1 << level >> 1;
    return LITERAL(Points){min(((x + LANE) << level) + inset, (ints)(g.width - 1)), min((y << level) + inset, g.height - 1), level ? -1 : x};
}

// A grid plane's values beside points of level 0, which may be its apron's.
INLINE ints near_points(global const short *plane, Geometry g, Points p, int dx, int dy) {
    return load_shorts(plane + at(g, p.first + dx, p.y + dy));
}

INLINE ints disparity_of(ints index, int y) { return 16 * (STEP * index + stagger(y)); }

// In how many of nine rows the match in a point's column lies within 2 px of a disparity.
INLINE ints rows_matching(global const short *kept, Geometry g, Points p, ints disparity) {
    ints rows = 0;
    UNROLLED for (int dy = -APRON; dy <= APRON; dy++) {
        ints match = disparity_of(near_points(kept, g, p, 0, dy), p.y + dy);
        rows += magnitude(match - disparity) < ONE_SURFACE ? (ints)(1) : (ints)(0);
    }
    return rows;
}

// How much nearer a disparity is than what lies on both sides of a pole there; 0 if a side is unknown.
INLINE ints lead_at(global const short *filled, Geometry g, Points p, ints disparity) {
    ints before = near_points(filled, g, p, -POLE_WIDTH, 0), after = near_points(filled, g, p, POLE_WIDTH, 0);
    return min(before, after) < 0 ? (ints)(0) : disparity - disparity_of(max(before, after), p.y);
}

INLINE ints column_at(Geometry g, Points p, ints disparity) {
    return COLUMNS * p.x - g.first_index - ((disparity + (8 * STEP - 16 * stagger(p.y))) >> (3 + STEP));
}

// A left descriptor: see census_transform.cl.
typedef struct { ints bits, trusted; } Descriptors;

INLINE Descriptors descriptors_at(global const int *left, Geometry g, Points p) {
    ints pair[2];
    left += 2 * at(g, 0, p.y);
#if LANES == 1
    load_pairs(pair, left + 2 * p.x);
#else
    if (p.first >= 0) load_pairs(pair, left + 2 * p.first);
    else pair[0] = gather(int, left, 2 * p.x), pair[1] = gather(int, left + 1, 2 * p.x);
#endif
    return LITERAL(Descriptors){pair[0], pair[1] | -(1 << CENSUS_BITS)};
}

// Twice the matching cost, 0..64.
INLINE ints cost_at(global const int *right, Geometry g, Points p, Descriptors own, ints disparity) {
    ints column = column_at(g, p, disparity), inside = limited(column, 0, g.right_width - 1);
    ints differing = (own.bits ^ gather(int, right + right_at(g, 0, p.y), inside)) & own.trusted;
    return 2 * (column == inside ? bits_set(differing) : (ints)(UNSEEN_COST));
}

// A winner, moved to the tip of a V through three costs. Smoothed costs would pull it towards whole pixels.
INLINE ints subpixel(global const int *right, Geometry g, Points p, ints bits, ints disparity) {
    Descriptors whole = {bits, (ints)(-1)};
    ints below = cost_at(right, g, p, whole, disparity - 16 * STEP), above = cost_at(right, g, p, whole, disparity + 16 * STEP);
    ints run = max(max(below, above) - cost_at(right, g, p, whole, disparity), (ints)(2));
    ints shift = min(quotients(16 * magnitude(below - above) + run, 2 * run), (ints)(MAX_SHIFT));
    return disparity + STEP * with_sign_of(below - above, shift);
}

// How much nearer a thing the right camera sees there, as a logarithm.
INLINE ints occlusion_at(global const int *right_view, Geometry g, Points p, ints disparity) {
    ints column = column_at(g, p, disparity), inside = limited(column, 0, g.right_width - 1), point = inside >> (COLUMNS - 1);
    ints seen = gather(int, right_view + at(g, 0, p.y), point);
    ints nearer_by = disparity_of(seen & ((1 << INDEX_BITS) - 1), p.y) - disparity;
    return column == inside && seen != 0 ? signed_log(nearer_by) : (ints)(NOTHING_SEEN);
}

// How far the match lies from the right image's left edge; below zero outside that image.
INLINE ints room_at(Geometry g, Points p, ints disparity) {
    ints place = 32 * p.x - 16 * g.min_disparity - disparity;
    return signed_log(place > 16 * g.image_width ? 16 * g.image_width - place : place) >> 1;
}

// Glare and a sensor's own pattern match where the images are not shifted at all.
INLINE ints shift_at(Geometry g, ints disparity) { return log_size(16 * g.min_disparity + disparity) >> 1; }

// The 4x2 pixels around a point, laid over the right image with their mean greys made equal.
typedef struct {
    ints step;                       // of Gauss-Newton, in sixteenths, within MAX_SHIFT
    ints mismatch, texture, offset;  // logarithms
} Alignment;

INLINE Alignment unaligned(void) { return LITERAL(Alignment){(ints)(0), (ints)(0), (ints)(0), (ints)(0)}; }

// `count` columns' sums over the two rows of the points. At an edge the window slides inwards.
INLINE void two_rows(ints *sums, global const uchar *image, Geometry g, ints first, int y, const int count) {
    global const uchar *top = image + 2 * y * g.image_width, *bottom = image + min(2 * y + 1, g.image_height - 1) * g.image_width;
    first = limited(first, 0, g.image_width - count);
#if LANES == 1
    top += first, bottom += first;
    UNROLLED for (int k = 0; k < count; k++) sums[k] = top[k] + bottom[k];
#else
#define word_at(row, lane) UNALIGNED(global const, int, (row) + first.lane)
#define words_at(row) \
    (int8)(word_at(row, s0), word_at(row, s1), word_at(row, s2), word_at(row, s3), word_at(row, s4), word_at(row, s5), word_at(row, s6), word_at(row, s7))
    ints above = words_at(top), below = words_at(bottom);
    UNROLLED for (int k = 0; k < 4; k++) sums[k] = (above >> 8 * k & 255) + (below >> 8 * k & 255);
    if (count > 4) sums[4] = gather(int, top + 4, first) + gather(int, bottom + 4, first);
#endif
}

INLINE Alignment align(global const uchar *left_image, global const uchar *right_image, Geometry g, Points p, ints disparity) {
    if (g.image_width < 5) return unaligned();
    ints first = limited(2 * p.x - 1, 0, g.image_width - 4), greys[4], seen[5], errors[4];
    ints grey = 0, error = 0, products = 0, squares = 0;
    two_rows(greys, left_image, g, first, p.y, 4);
    two_rows(seen, right_image, g, first - 1 - g.min_disparity - (disparity >> 4), p.y, 5);
    UNROLLED for (int k = 0; k < 4; k++) {
        ints rise = seen[k + 1] - seen[k];
        errors[k] = 16 * (greys[k] - seen[k + 1]) + (disparity & 15) * rise;
        grey += greys[k], error += errors[k], products += errors[k] * rise, squares += rise * rise;
    }
    ints slope = seen[4] - seen[0];
    ints mismatch = 0, texture = 0;
    UNROLLED for (int k = 0; k < 4; k++) mismatch += magnitude(4 * errors[k] - error), texture += magnitude(4 * greys[k] - grey);
    ints pull = error * slope - 4 * products, hold = min(((4 * squares - slope * slope) >> 4) + DAMPING, (ints)(32767));
    ints step = quotients(min(magnitude(pull) >> 4, MAX_SHIFT * hold) + (hold >> 1), hold);
    return LITERAL(Alignment){with_sign_of(pull, step), log_size(mismatch >> 6), log_size(texture >> 2), signed_log(error >> 4)};
}
