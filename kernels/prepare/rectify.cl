// Bilinear resampling through a map: see src/camera/map.rs.
//
// `nodes` holds the source position of every CELL-th pixel each way, in 1/256 pixel and within
// +-2^23. Positions are clamped to the image, which is at least 2x2. A work-item makes one pixel;
// on a CPU it makes a row, LANES = CELL pixels at a time.

#if ON_CPU
#define GATHER(load, Type, from, at)                                                          \
    convert_int8((Type##8)(load(from, at.s0), load(from, at.s1), load(from, at.s2), load(from, at.s3), \
            load(from, at.s4), load(from, at.s5), load(from, at.s6), load(from, at.s7)))
#define STORE(Pixel, values, to, room)                                \
    if ((room) >= LANES) {                                            \
        UNALIGNED(global, Pixel##8, to) = convert_##Pixel##8(values);                 \
    } else {                                                          \
        int last[LANES];                                              \
        vstore8(values, 0, last);                                     \
        for (int lane = 0; lane < (room); lane++) (to)[lane] = last[lane]; \
    }
#else
#define GATHER(load, Type, from, at) load(from, at)
#define STORE(Pixel, values, to, room) *(to) = (values)
#endif

#define ONE (1 << FRACTION_BITS)

typedef struct {
    ints at;            // the upper left of the four source pixels
    ints across, down;  // the weights of the others, 0..ONE
} Taps;

// The taps of pixel (x, y) and, in the other lanes, of those to its right.
INLINE Taps find_taps(global const int2 *nodes, int2 size, uint x, uint y) {
    const int pitch = (size.x + CELL - 1) / CELL + 1;
    nodes += y / CELL * pitch + x / CELL;
    const int2 left = nodes[0] * CELL + (nodes[pitch] - nodes[0]) * (int)(y % CELL);
    const int2 right = nodes[1] * CELL + (nodes[pitch + 1] - nodes[1]) * (int)(y % CELL);
    const int2 start = left * CELL + CELL * CELL / 2, slope = right - left;
    const ints within = (int)(x % CELL) + LANE;
    const ints zero = 0, last_column = size.x - 1, last_row = size.y - 1;
    const ints u = clamp((start.x + slope.x * within) >> 2 * CELL_BITS, zero, last_column * ONE);
    const ints v = clamp((start.y + slope.y * within) >> 2 * CELL_BITS, zero, last_row * ONE);
    const ints column = min(u >> FRACTION_BITS, last_column - 1);
    const ints row = min(v >> FRACTION_BITS, last_row - 1);
    return LITERAL(Taps){row * size.x + column, u - column * ONE, v - row * ONE};
}

// Blends the low bytes of a b over c d.
INLINE ints blend(Taps taps, ints a, ints b, ints c, ints d) {
    const ints upper = (a & 255) * ONE + ((b & 255) - (a & 255)) * taps.across;
    const ints lower = (c & 255) * ONE + ((d & 255) - (c & 255)) * taps.across;
    return (upper * ONE + (lower - upper) * taps.down + ONE * ONE / 2) >> 2 * FRACTION_BITS;
}

// Two grey pixels side by side, which a CPU fetches in one load.
INLINE ushort load_pair(global const uchar *from, uint at) {
#if ON_CPU && defined __ENDIAN_LITTLE__
    return UNALIGNED(global const, ushort, from + at);
#else
    return from[at] | from[at + 1] << 8;
#endif
}

INLINE int load_color(global const int *from, uint at) {
    return from[at];
}

kernel void rectify_grey(global const uchar *restrict in, global const int2 *restrict nodes,
                         global uchar *restrict out, int2 size, PROOF) {
    const int y = get_global_id(1);
    if (y < size.y) {
        FOR_COLUMNS(step, (size.x + LANES - 1) / LANES) {
            const int x = step * LANES;
            const Taps taps = find_taps(nodes, size, x, y);
            const ints upper = GATHER(load_pair, ushort, in, taps.at);
            const ints lower = GATHER(load_pair, ushort, in + size.x, taps.at);
            const ints pixels = blend(taps, upper, upper >> 8, lower, lower >> 8);
            STORE(uchar, pixels, out + y * size.x + x, size.x - x);
        }
    }
    PROVE;
}

kernel void rectify_color(global const int *restrict in, global const int2 *restrict nodes,
                          global int *restrict out, int2 size, PROOF) {
    const int y = get_global_id(1);
    if (y < size.y) {
        FOR_COLUMNS(step, (size.x + LANES - 1) / LANES) {
            const int x = step * LANES;
            const Taps taps = find_taps(nodes, size, x, y);
            const ints a = GATHER(load_color, int, in, taps.at);
            const ints b = GATHER(load_color, int, in + 1, taps.at);
            const ints c = GATHER(load_color, int, in + size.x, taps.at);
            const ints d = GATHER(load_color, int, in + size.x + 1, taps.at);
            ints pixels = 0;
            UNROLLED for (int channel = 0; channel < 3; channel++) {
                const int shift = CHANNEL_SHIFT(channel);
                pixels |= blend(taps, a >> shift, b >> shift, c >> shift, d >> shift) << shift;
            }
            STORE(int, pixels, out + y * size.x + x, size.x - x);
        }
    }
    PROVE;
}
