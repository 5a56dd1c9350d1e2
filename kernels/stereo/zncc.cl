// Block matching by zero-mean normalised cross-correlation over WINDOW x WINDOW pixels, in integers.
//
// A winner's strength is (1 + correlation) * ZNCC_ONE. Moments are taken n times over, so that
// they stay whole, and drop SHIFT bits, so that they stay under 2^30. The edge pixel repeats.

#define RADIUS (WINDOW / 2)
#define SPAN (TILE + WINDOW - 1)
#define RUN 8

// n * sum(a * b) - sum(a) * sum(b). Without a shift the result fits, whatever wraps on the way.
INLINE int moment(uint products, uint sum_a, uint sum_b) {
#if SHIFT
    return ((long)(WINDOW * WINDOW) * products - (long)sum_a * sum_b) >> SHIFT;
#else
    return WINDOW * WINDOW * products - sum_a * sum_b;
#endif
}

// 1 / sqrt(variance) as a mantissa of 2^44 / root, with root in [2^14, 2^15), and in the low four
// bits the doublings that brought the root there. 0 for a flat window.
INLINE int inverse_root(int variance) {
    if (variance < FLAT_VARIANCE) return 0;
    int doublings = (clz(variance) - 2) / 2, scaled = variance << 2 * doublings, root = 1 << 14;
    UNROLLED for (int bit = 1 << 13; bit > 0; bit >>= 1) root += (root + bit) * (root + bit) <= scaled ? bit : 0;
    return (1 << 29) / root << 15 | doublings;
}

INLINE global const uchar *row_of(global const uchar *image, Geometry g, int y) {
    return image + clamp(y, 0, g.height - 1) * g.width;
}

INLINE uint2 row_sums(global const uchar *row, Geometry g, int x) {
    uint2 sums = make_uint2(0, 0);
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
        uint grey = row[clamp(x + dx, 0, g.width - 1)];
        sums += make_uint2(grey, grey * grey);
    }
    return sums;
}

// Each window's sum and inverse root. A work-item runs down STATISTICS_ROWS rows of one column;
// the lower half of the grid takes the right image.
kernel void window_statistics(global const uchar *left_image, global const uchar *right_image,
                              global int2 *left_windows, global int2 *right_windows, Geometry g, PROOF) {
    int x = get_global_id(0), first = get_global_id(1) / 2 * STATISTICS_ROWS;
    bool right = get_global_id(1) % 2;
    if (x < g.width && first < g.height) {
        global const uchar *image = right ? right_image : left_image;
        uint2 sums = make_uint2(0, 0);
        for (int y = first - RADIUS; y < first + RADIUS; y++) sums += row_sums(row_of(image, g, y), g, x);
        for (int y = first; y < min(first + STATISTICS_ROWS, g.height); y++) {
            sums += row_sums(row_of(image, g, y + RADIUS), g, x);
            int variance = moment(sums.y, sums.x, sums.x);
            (right ? right_windows : left_windows)[y * g.width + x] = make_int2(sums.x, inverse_root(variance));
            sums -= row_sums(row_of(image, g, y - RADIUS), g, x);
        }
    }
    PROVE;
}

INLINE int strength(uint products, int2 left, int2 right) {
    int covariance = (uint)moment(products, left.x, right.x) << ((left.y & 15) + (right.y & 15));
    return ZNCC_ONE + (mul_hi(mul_hi(covariance, left.y), right.y) >> 10);
}

// Winners of both views. A group of any size takes TILE columns, `rows` rows and DEPTH indices.
// It keeps sums of products for each column, moves them down a row at a time, runs the window
// along them, and offers the best of its indices for each left and each right pixel.
kernel void correlate(global const uchar *restrict left_image, global const uchar *restrict right_image,
                      global const int2 *restrict left_windows, global const int2 *restrict right_windows,
                      global uint *winners, global uint *right_view, Geometry g, int rows, PROOF) {
    SHARED uint columns[DEPTH][SPAN | 1];
    SHARED ushort strengths[DEPTH][TILE + 2];
    int item = get_local_id(0), items = get_local_size(0), layers = g.range / DEPTH;
    int first_x = group_id(0) / layers * TILE, first_index = group_id(0) % layers * DEPTH;
    int first_y = group_id(1) * rows, end_y = min(first_y + rows, g.height);

    for (int i = item; i < SPAN; i += items) {
        int x = first_x + i - RADIUS, seen = seen_at(g, x, first_index);
        uint sums[DEPTH] = {0};
        for (int y = first_y - RADIUS - 1; y < first_y + RADIUS; y++) {
            uint grey = row_of(left_image, g, y)[clamp(x, 0, g.width - 1)];
            global const uchar *right = row_of(right_image, g, y);
            UNROLLED for (int d = 0; d < DEPTH; d++) sums[d] += grey * right[clamp(seen - d, 0, g.width - 1)];
        }
        UNROLLED for (int d = 0; d < DEPTH; d++) columns[d][i] = sums[d];
    }

    for (int y = first_y; y < end_y; y++) {
        global const uchar *entering = row_of(right_image, g, y + RADIUS), *leaving = row_of(right_image, g, y - RADIUS - 1);
        for (int i = item; i < SPAN; i += items) {
            int x = first_x + i - RADIUS, seen = seen_at(g, x, first_index), own = clamp(x, 0, g.width - 1);
            uint enters = row_of(left_image, g, y + RADIUS)[own], leaves = row_of(left_image, g, y - RADIUS - 1)[own];
            UNROLLED for (int d = 0; d < DEPTH; d++) {
                int column = clamp(seen - d, 0, g.width - 1);
                columns[d][i] += enters * entering[column] - leaves * leaving[column];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int task = item; task < DEPTH * TILE / RUN; task += items) {
            int d = task % DEPTH, first = task / DEPTH * RUN;
            uint products = 0;
            for (int i = 0; i < WINDOW - 1; i++) products += columns[d][first + i];
            UNROLLED for (int i = first; i < first + RUN; i++) {
                products += columns[d][i + WINDOW - 1];
                int x = first_x + i, seen = seen_at(g, x, first_index + d);
                int2 left = left_windows[y * g.width + min(x, g.width - 1)];
                int2 right = right_windows[y * g.width + clamp(seen, 0, g.width - 1)];
                strengths[d][i] = x < g.width && in_view(g, seen) ? max(strength(products, left, right), 1) : 0;
                products -= columns[d][i];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int i = item; i < TILE + DEPTH - 1; i += items) {
            uint left = 0, right = 0;
            UNROLLED for (int d = 0; d < DEPTH; d++) {
                int diagonal = i + d - (DEPTH - 1);
                if (i < TILE) left = max(left, winner(strengths[d][i], first_index + d));
                if ((uint)diagonal < TILE) right = max(right, winner(strengths[d][diagonal], first_index + d));
            }
            int seen = seen_at(g, first_x + i, first_index + DEPTH - 1);
            if (strength_of(left) > 0) atomic_max(winners + at(g, first_x + i, y), left);
            if (strength_of(right) > 0) atomic_max(right_view + at(g, seen, y), right);
        }
    }
    PROVE;
}
