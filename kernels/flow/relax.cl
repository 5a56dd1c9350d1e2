// Jacobi iterations on the system of linearise.cl, between two buffers.
//
// Each iteration overshoots from the one before last by a growing factor (the fast semi-iterative
// scheme), so that n of them spread the flow as far as n (n + 1) / 3 plain ones.

INLINE float momentum(int iteration) { return (4 * iteration + 2.0f) / (2 * iteration + 3.0f); }

// The system's planes.
#define SYSTEM \
    global const float *diagonal, global const float *cross, global const float *pull, \
        global const float *links, int2 size

// One iteration at a work-item's pixels. `next` holds the iteration before last, but for the first.
// If the pixels are `inner`, no load reaches past either end of its row.
INLINE void relax_at(SYSTEM, int iteration, global const float *flow, global float *next, int x,
                     int y, bool inner) {
#define AT(plane, dx, dy) \
    (inner ? LANES_AT(global, float, (plane) + within(y + dy, size.y) * size.x + x + dx) \
           : load(plane, size, x + dx, y + dy))
    int area = size.x * size.y;
    floats left = AT(links, -1, 0), right = AT(links, 0, 0), down = AT(links + area, 0, 0);
    floats up = y > 0 ? AT(links + area, 0, -1) : (floats)0.0f, sums[2];
    if (!inner) left = x + LANE > 0 ? left : (floats)0.0f;
    UNROLLED for (int i = 0; i < 2; i++) {
        global const float *w = flow + i * area;
        sums[i] = AT(pull + i * area, 0, 0) + (left * AT(w, -1, 0) + right * AT(w, 1, 0) +
                                               up * AT(w, 0, -1) + down * AT(w, 0, 1));
    }
    global const float *older = iteration == 0 ? flow : next;
    floats both = AT(cross, 0, 0);
    UNROLLED for (int i = 0; i < 2; i++) {
        floats solved = AT(diagonal + i * area, 0, 0) * sums[i] + both * sums[1 - i];
        floats result = blend(AT(older + i * area, 0, 0), solved, momentum(iteration));
        store(result, next + i * area, size, x, y);
    }
#undef AT
}

#if LANES > 1
// Iterations `first` to `end` - 1, from `flow` to `other` and back in turn. One work-item sweeps a
// band of `rows` rows, with each iteration one row behind the last, so that all but the first find
// their data in the cache.
//
// Each iteration must stay one more row away from the next band. A second launch, on the `seams`,
// fills in the triangles that this leaves; `rows` is at least twice their height.
kernel void flow_relax_band(SYSTEM, int first, int end, int rows, int seams, global float *flow,
                            global float *other, PROOF) {
    int top = get_global_id(0) * rows, bottom = top + 2 * rows > size.y ? size.y : top + rows;
    int top_slope = top > 0, bottom_slope = bottom < size.y, count = end - first;
    if (seams) {
        top = bottom;
        top_slope = bottom_slope = -1;
    }
    for (int front = top; front < bottom + 2 * count; front++) {
        for (int step = 0; step < count; step++) {
            int y = front - step;
            if (y < top + top_slope * step || y >= bottom - bottom_slope * step) continue;
            int i = first + step;
            global float *from = step & 1 ? other : flow, *to = step & 1 ? flow : other;
            for (int x = 0; x < size.x; x += LANES) {
                for (; x > 0 && x + LANES < size.x; x += LANES) {
                    relax_at(diagonal, cross, pull, links, size, i, from, to, x, y, true);
                }
                relax_at(diagonal, cross, pull, links, size, i, from, to, x, y, false);
            }
        }
    }
    PROVE;
}
#else
// One iteration, for a GPU whose groups are too small for a tile.
kernel void flow_relax(SYSTEM, int iteration, global const float *flow, global float *next, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        relax_at(diagonal, cross, pull, links, size, iteration, flow, next, x, y, false);
    }
    PROVE;
}
#endif
