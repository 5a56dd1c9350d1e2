// Box blurs for CPUs: PASSES of them in one sweep of running sums.
//
// A running sum needs its input twice: as it enters the window, and a window later as it leaves.
// Instead of storing what a pass made, the sweep computes it again a window behind. Pass k thus runs
// in PASSES - k + 1 copies; five passes take 15 sums in registers and 6 loads a sample, whatever
// the radius. The copies have to agree to the bit, or their differences would pile up from pass
// to pass, hence the explicit `fma`.
//
// A work-item sweeps `segment` rows of LANES adjacent columns, after a run-up of 2 x PASSES x
// radius rows. It turns the results round in a tile of STEPS rows.

#define LANES 16
typedef float16 Lanes;
#define JOIN(type, lanes) type##lanes
#define VECTOR(type) JOIN(type, 16)
#define LOAD(from) convert_float16(UNALIGNED(global const, VECTOR(SAMPLE), from))

// The running sums: sums[k][j] is pass k's, j windows behind the leading copy. Pass 0 is the input.
typedef Lanes Sums[PASSES + 1][PASSES + 1];

typedef struct {
    global const SAMPLE *column;
    global const float *inverse;  // 1 / the rows in each row's window, and 0 outside the matrix
    float full_inverse;           // the same for a window that is whole
    int2 size;
    int radius;
    int first;  // input rows before this one count as zero
} Source;

// What a step has to mind: nothing; input rows before `first`; or the matrix's edges as well.
enum { CLEAR, RUN_UP, EDGES };

// Moves all sums on to the row `at`, and returns the last pass's mean there.
INLINE Lanes advance(Sums sums, Source in, int at, int mind) {
    const int window = 2 * in.radius + 1;
    float scale[PASSES + 1];
    UNROLLED for (int j = 0; j <= PASSES; j++) {
        const int row = at + PASSES * in.radius - j * window;
        const bool counts = mind == CLEAR || (row >= in.first && (mind == RUN_UP || row < in.size.y));
        sums[0][j] = LOAD(in.column + (counts ? row : in.first) * in.size.x);
        scale[j] = counts ? 1.0f : 0.0f;
    }
    UNROLLED for (int k = 1; k <= PASSES; k++) {
        UNROLLED for (int j = 0; j <= PASSES - k; j++) {
            sums[k][j] = fma(sums[k - 1][j], (Lanes)scale[j], sums[k][j]);
            sums[k][j] = fma(sums[k - 1][j + 1], (Lanes)-scale[j + 1], sums[k][j]);
            const int row = at + (PASSES - k) * in.radius - j * window;
            scale[j] = mind == EDGES ? in.inverse[row] : in.full_inverse;
        }
    }
    return sums[PASSES][0] * scale[0];
}

// Transposes an 8x8 block: three rounds of interleaving.
INLINE void transpose(float8 rows[8]) {
    UNROLLED for (int round = 0; round < 3; round++) {
        float16 pairs[4];
        UNROLLED for (int i = 0; i < 4; i++) {
            pairs[i].even = rows[i];
            pairs[i].odd = rows[i + 4];
        }
        UNROLLED for (int i = 0; i < 8; i++) rows[i] = i % 2 ? pairs[i / 2].hi : pairs[i / 2].lo;
    }
}

// `emit` for eight adjacent samples.
INLINE void emit8(Target target, int at, float8 values) {
    if (target.blur) {
        const float8 earlier = UNALIGNED(global, float8, target.blur + at);
        UNALIGNED(global, float8, target.blur + at) = values;
        values -= earlier;
    }
    store8(target.out, at, values, target.form);
}

// The matrix has at least LANES columns.
kernel void box_blur(global const SAMPLE *restrict matrix, global void *out, global float *blur, int2 size,
                     int radius, int segment, int channels, int form, global const float *restrict inverse, PROOF) {
    const Target target = {out, blur, size.x / channels, channels, form};
    const int begin = group_id(1) * segment, end = min(begin + segment, size.y);
    const int reach = PASSES * (radius + 1);
    // The last vector overlaps its neighbour.
    const int own = get_global_id(0) * LANES, column = min(own, size.x - LANES);
    const Source in = {matrix + column, inverse + 2 * reach, inverse[2 * reach + size.y / 2],
                       size, radius, max(begin - reach, 0)};

    Sums sums;
    UNROLLED for (int k = 0; k <= PASSES; k++)
        UNROLLED for (int j = 0; j <= PASSES; j++) sums[k][j] = 0;
    const int start = in.first - PASSES * radius;
    if (start >= radius && begin + reach <= size.y) {
        for (int at = start; at < begin; at++) advance(sums, in, at, RUN_UP);
    } else {
        for (int at = start; at < begin; at++) advance(sums, in, at, EDGES);
    }

    int starts[LANES];
    for (int lane = 0; lane < LANES; lane++) starts[lane] = start_of(target, column + lane, size.y);
    for (int top = begin; top < end; top += STEPS) {
        const int steps = min(STEPS, end - top);
        float tile[STEPS][LANES] __attribute__((aligned(64)));
        if (top - reach >= in.first && top + steps + PASSES * radius <= size.y) {
            for (int step = 0; step < steps; step++) *(Lanes *)tile[step] = advance(sums, in, top + step, CLEAR);
        } else {
            for (int step = 0; step < steps; step++) *(Lanes *)tile[step] = advance(sums, in, top + step, EDGES);
        }
        const int whole = channels == 1 && column == own ? steps / 8 * 8 : 0;
        for (int lane = 0; lane < LANES; lane += 8) {
            for (int step = 0; step < whole; step += 8) {
                float8 block[8];
                UNROLLED for (int i = 0; i < 8; i++) block[i] = *(float8 *)(tile[step + i] + lane);
                transpose(block);
                UNROLLED for (int i = 0; i < 8; i++) emit8(target, starts[lane + i] + top + step, block[i]);
            }
        }
        for (int lane = own - column; lane < LANES; lane++)
            for (int step = whole; step < steps; step++)
                emit(target, starts[lane] + (top + step) * channels, tile[step][lane]);
    }
    PROVE;
}
