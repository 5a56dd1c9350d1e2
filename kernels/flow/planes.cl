// How the flow kernels load and store, LANES pixels at a time.
//
// Planes are floats with packed rows. A pair, such as the flow's u and v, is two planes in one
// buffer. Every load past the border repeats the edge pixel, and stores past it are dropped.

#if LANES == 1
#define RARE INLINE
#else
#define RARE static __attribute__((noinline))
#define USUALLY(condition) __builtin_expect(condition, 1)
#endif

// No value here is NaN, and these compile to one instruction where fmin and fmax do not.
INLINE floats least(floats a, floats b) { return a < b ? a : b; }
INLINE floats most(floats a, floats b) { return a > b ? a : b; }
INLINE floats magnitude(floats a) { return most(a, -a); }

INLINE int within(int i, int extent) { return i < 0 ? 0 : i < extent ? i : extent - 1; }

INLINE ints each_within(ints i, int extent) {
    i = i < 0 ? (ints)0 : i;
    return i < extent ? i : (ints)(extent - 1);
}

// Pixels at any columns and rows. A CPU comes here only at the border, and would work out the
// addresses ahead of every plain load if this were inlined.
RARE floats load_anywhere(global const float *plane, int2 size, ints x, ints y) {
    ints pixel = each_within(y, size.y) * size.x + each_within(x, size.x);
    return gather(float, plane, pixel);
}

INLINE floats load(global const float *plane, int2 size, int x, int y) {
#if LANES > 1
    if (USUALLY(x >= 0 && x + LANES <= size.x)) {
        return LANES_AT(global, float, plane + within(y, size.y) * size.x + x);
    }
#endif
    return load_anywhere(plane, size, x + LANE, (ints)y);
}

INLINE void store(floats value, global float *plane, int2 size, int x, int y) {
    global float *first = plane + y * size.x + x;
#if LANES == 1
    *first = value;
#else
    if (x + LANES <= size.x) {
        LANES_AT(global, float, first) = value;
        return;
    }
    float lanes[LANES];
    vstore8(value, 0, lanes);
    for (int lane = 0; lane < size.x - x; lane++) first[lane] = lanes[lane];
#endif
}

typedef struct {
    floats u, v;
} Pair;

INLINE Pair load_pair(global const float *planes, int2 size, int x, int y) {
    return LITERAL(Pair){load(planes, size, x, y), load(planes + size.x * size.y, size, x, y)};
}

INLINE void store_pair(Pair pair, global float *planes, int2 size, int x, int y) {
    store(pair.u, planes, size, x, y);
    store(pair.v, planes + size.x * size.y, size, x, y);
}

// For each lane, the 4x4 pixels whose second column and row are (x, y).
INLINE void load_patch(floats patch[4][4], global const float *plane, int2 size, ints x, ints y) {
#if LANES > 1
    // Four pixels a load and a transposition take a quarter of the time of single pixels.
    if (USUALLY(!any_lane((x < 1) | (y < 1) | (x > size.x - 3) | (y > size.y - 3)))) {
        ints i = (y - 1) * size.x + x - 1;
        UNROLLED for (int row = 0; row < 4; row++, plane += size.x) {
#define FOUR(first) UNALIGNED(global, float4, first)
            floats a = (floats)(FOUR(plane + i.s0), FOUR(plane + i.s4));
            floats b = (floats)(FOUR(plane + i.s1), FOUR(plane + i.s5));
            floats c = (floats)(FOUR(plane + i.s2), FOUR(plane + i.s6));
            floats d = (floats)(FOUR(plane + i.s3), FOUR(plane + i.s7));
            float16 ab = (float16)(a, b), cd = (float16)(c, d);
            float16 low = (float16)(ab.s08194c5d, cd.s08194c5d);
            float16 high = (float16)(ab.s2a3b6e7f, cd.s2a3b6e7f);
            patch[row][0] = low.s018945cd;
            patch[row][1] = low.s23ab67ef;
            patch[row][2] = high.s018945cd;
            patch[row][3] = high.s23ab67ef;
        }
        return;
    }
#endif
    UNROLLED for (int i = 0; i < 16; i++) {
        patch[i / 4][i % 4] = load_anywhere(plane, size, x + i % 4 - 1, y + i / 4 - 1);
    }
}

// Where the flow takes a pixel: the pixel above and left of that place, and the rest from 0 to 1.
// A target outside the image is moved onto its border.
typedef struct {
    ints x, y, inside;
    floats right, down;
} Target;

INLINE Target target_of(Pair flow, int2 size, int x, int y) {
    floats to_x = convert(float, x + LANE) + flow.u, to_y = y + flow.v;
    floats in_x = least(most(to_x, 0.0f), size.x - 1), in_y = least(most(to_y, 0.0f), size.y - 1);
    ints left = convert(int, in_x), top = convert(int, in_y), inside = (in_x == to_x) & (in_y == to_y);
    return LITERAL(Target){left, top, inside, in_x - convert(float, left), in_y - convert(float, top)};
}

INLINE floats blend(floats a, floats b, floats share) { return a + (b - a) * share; }

// The 3x3 pixels around (x, y), row by row.
INLINE void load_window(floats window[9], global const float *plane, int2 size, int x, int y) {
    UNROLLED for (int i = 0; i < 9; i++) {
        window[i] = load(plane, size, x + i % 3 - 1, y + i / 3 - 1);
    }
}

// The same around a target, interpolated bilinearly.
INLINE void sample_window(floats window[9], global const float *plane, int2 size, Target target) {
    floats patch[4][4];
    load_patch(patch, plane, size, target.x, target.y);
    UNROLLED for (int i = 0; i < 9; i++) {
        int row = i / 3, column = i % 3;
        floats upper = blend(patch[row][column], patch[row][column + 1], target.right);
        floats lower = blend(patch[row + 1][column], patch[row + 1][column + 1], target.right);
        window[i] = blend(upper, lower, target.down);
    }
}
