// Gives each pixel a 32-bit descriptor, whose Hamming distance is the matching cost (0..32).
//
// Bits 0..19 are the census of a 5x5 window without its corners. Bits 20..27 and 28..31 count
// the thresholds that the two Sobel gradients pass, so that their distance grows with the
// difference in gradient. A left pixel distrusts census neighbours of a very different grey, which
// likely belong to another surface.
//
// A window's values are sums of STRIDE x STRIDE pixels, scaled to 0..1020, so a grid that skips
// pixels still uses them all, and has less noise.
//
// A work-item takes LANES grid points and the right pixels below them. It also clears the right view,
// and `winners` unless that is null.

typedef struct { shorts low, high; } Bits;

#define TAPS (4 + STRIDE)

// TAPS neighbouring pixels of a row, for LANES places that lie `step` apart. The edge pixel repeats.
INLINE void load_taps(shorts taps[TAPS], global const uchar *image, Geometry g, int x, int y, const int step, bool inside) {
    global const uchar *row = image + clamp(y, 0, g.image_height - 1) * g.image_width;
#if LANES == 16
    uchar edge[2 * LANES + TAPS];
    if (!inside) {
        for (int i = 0; i < step * LANES + TAPS; i++) edge[i] = row[clamp(x + i, 0, g.image_width - 1)];
    }
    UNROLLED for (int dx = 0; dx < TAPS; dx++) {
        if (step == 2) taps[dx] = (inside ? UNALIGNED(global const, short16, row + x + dx) : UNALIGNED(private, short16, edge + dx)) & ALL(255);
        else taps[dx] = convert_short16(inside ? UNALIGNED(global const, uchar16, row + x + dx) : UNALIGNED(private, uchar16, edge + dx));
    }
#else
    UNROLLED for (int dx = 0; dx < TAPS; dx++) taps[dx] = inside ? (row + x)[dx] : row[clamp(x + dx, 0, g.image_width - 1)];
#endif
}

INLINE void sum_taps(shorts window[25], global const uchar *image, Geometry g, int x, int y, const int step, bool inside) {
    shorts taps[TAPS];
    UNROLLED for (int dy = 0; dy < TAPS; dy++) {
        load_taps(taps, image, g, x - 2, y + dy - 2, step, inside);
        UNROLLED for (int dx = 0; dx < 5; dx++) {
            shorts sum = STRIDE == 1 ? taps[dx] << 2 : taps[dx] + taps[dx + STRIDE - 1];
            if (dy < 5) window[5 * dy + dx] = sum;
            if (STRIDE == 2 && dy > 0) window[5 * (dy - 1) + dx] += sum;
        }
    }
}

INLINE void load_windows(shorts window[25], global const uchar *image, Geometry g, int x, int y, const int step) {
    bool inside = x >= 2 && x - 2 + step * LANES + TAPS <= g.image_width;
    // A GPU gets code of its own for the inside, where a row's taps share one address.
    if (LANES == 1 && inside) sum_taps(window, image, g, x, y, step, true);
    else sum_taps(window, image, g, x, y, step, inside);
}

INLINE shorts centre_grey(const shorts w[25]) { return (w[12] + ALL(2)) >> 2; }

// Shifts `bit` in from below, set where a < b. The bits of a half come from its highest downwards.
INLINE void push(Bits *bits, const int bit, shorts a, shorts b) {
#if LANES == 16
    shorts is_less = -(a < b);
#else
    int is_less = (uint)(a - b) >> 31;
#endif
    if (bit < 16) bits->low = (bits->low << 1) + is_less;
    else bits->high = (bits->high << 1) + is_less;
}

INLINE ints joined(Bits bits) { return (widen(bits.low) & 0xffff) | widen(bits.high) << 16; }

INLINE int census_tap(int bit) { return bit + 1 + (bit >= 3) + (bit >= 10) + (bit >= 17); }

INLINE Bits descriptor(const shorts w[25]) {
    const int across_levels[8] = {ACROSS_LEVELS}, down_levels[4] = {DOWN_LEVELS};
    shorts across = w[8] + w[13] + w[13] + w[18] - w[6] - w[11] - w[11] - w[16];
    shorts down = w[16] + w[17] + w[17] + w[18] - w[6] - w[7] - w[7] - w[8];
    Bits bits = {ALL(0), ALL(0)};
    UNROLLED for (int i = 3; i >= 0; i--) push(&bits, 28 + i, ALL(down_levels[i]), down);
    UNROLLED for (int i = 7; i >= 0; i--) push(&bits, 20 + i, ALL(across_levels[i]), across);
    UNROLLED for (int i = CENSUS_BITS - 1; i >= 0; i--) push(&bits, i, w[census_tap(i)], w[12]);
    return bits;
}

INLINE Bits trust_and_grey(const shorts w[25]) {
    Bits bits = {ALL(0), centre_grey(w) << (24 - CENSUS_BITS)};
    UNROLLED for (int i = CENSUS_BITS - 1; i >= 0; i--) push(&bits, i, apart(w[census_tap(i)], w[12]), ALL(TRUSTED_CONTRAST + 1));
    return bits;
}

kernel void census_transform(global const uchar *restrict left_image, global const uchar *restrict right_image,
                             global int2 *restrict left, global int *restrict right,
                             global uchar *restrict right_bytes, global short *restrict guide,
                             global int *restrict winners, global int *restrict right_view, Geometry g, PROOF) {
    FOR_PIXELS(g.width, g.height) {
        int here = at(g, x, y);
        shorts window[25];
        load_windows(window, left_image, g, STRIDE * x, STRIDE * y, STRIDE);
        ints bits = joined(descriptor(window)), trust = joined(trust_and_grey(window));
#if LANES == 16
        global int *pairs = (global int *)(left + here);
        store_ints(pairs, ((ints)(bits.lo, trust.lo)).s08192a3b4c5d6e7f);
        store_ints(pairs + 16, ((ints)(bits.hi, trust.hi)).s08192a3b4c5d6e7f);
#else
        left[here] = make_int2(bits, trust);
#endif
        store_row(guide, g, x, y, centre_grey(window), NO_GREY);
        if (winners) store_ints(winners + here, (ints)(0));
        store_ints(right_view + here, (ints)(0));

        for (int column = COLUMNS * x; column < COLUMNS * (x + LANES); column += LANES) {
            load_windows(window, right_image, g, pixel_of(g, column, y), STRIDE * y, STEP);
            Bits halves = descriptor(window);
            store_ints(right + right_at(g, column, y), joined(halves));
#if LANES == 16
            // The CPU's sweeps count bits in bytes, and want each byte of the word in a row of its own.
            shorts bytes[4] = {halves.low, halves.low >> 8, halves.high, halves.high >> 8};
            UNROLLED for (int i = 0; i < 4; i++) {
                UNALIGNED(global, uchar16, right_bytes + right_at(g, column, 4 * y + i)) =
                    convert_uchar16(bytes[i] & ALL(255));
            }
#endif
        }
    }
    PROVE;
}
