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
    (inner ? LANES_AT((plane) + within(y + dy, size.y) * size.x + x + dx) \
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
                            global float *other) {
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
}
#else
// One iteration, for a GPU whose groups are too small for a tile.
kernel void flow_relax(SYSTEM, int iteration, global const float *flow, global float *next) {
    PIXELS_OF(size);
    relax_at(diagonal, cross, pull, links, size, iteration, flow, next, x, y, false);
}

#define STRIP 4

INLINE float2 pair_at(global const float *planes, int area, int pixel) {
    return (float2)(planes[pixel], planes[area + pixel]);
}

// Iterations `first` to `end` - 1 in one launch. A group of TILE x TILE / STRIP work-items holds a
// tile in 8 KiB of local memory, and each work-item the system of STRIP pixels of a column in
// registers. Every iteration spoils one more ring of the tile, so tiles overlap by `halo` a side.
// `next_older` gets the last iteration but one, unless it is null.
kernel void flow_relax_tile(SYSTEM, int first, int end, int halo, global const float *flow,
                            global const float *older, global float *next,
                            global float *next_older) {
    local float2 tile[TILE][TILE];
    int column = get_local_id(0), top = get_local_id(1) * STRIP, area = size.x * size.y;
    int x = (int)get_group_id(0) * (TILE - 2 * halo) - halo + column;
    int y = (int)get_group_id(1) * (TILE - 2 * halo) - halo + top;

    // Pixels outside the image stay finite, and no link leads to them.
    float2 now[STRIP], before[STRIP], inverse[STRIP], own[STRIP];
    float both[STRIP], left[STRIP], right[STRIP], above[STRIP + 1];
    int start = within(x, size.x);
    above[0] = y > 0 ? links[area + within(y - 1, size.y) * size.x + start] : 0.0f;
    UNROLLED for (int i = 0; i < STRIP; i++) {
        int pixel = within(y + i, size.y) * size.x + start;
        now[i] = pair_at(flow, area, pixel);
        before[i] = pair_at(older, area, pixel);
        inverse[i] = pair_at(diagonal, area, pixel);
        own[i] = pair_at(pull, area, pixel);
        both[i] = cross[pixel];
        left[i] = start > 0 ? links[pixel - 1] : 0.0f;
        right[i] = links[pixel];
        above[i + 1] = y + i >= 0 ? links[area + pixel] : 0.0f;
    }

    for (int iteration = first; iteration < end; iteration++) {
        UNROLLED for (int i = 0; i < STRIP; i++) tile[top + i][column] = now[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        float2 up = tile[max(top - 1, 0)][column];
        UNROLLED for (int i = 0; i < STRIP; i++) {
            float2 down = i + 1 < STRIP ? now[i + 1] : tile[min(top + STRIP, TILE - 1)][column];
            float2 sum = own[i] + (left[i] * tile[top + i][max(column - 1, 0)] +
                                   right[i] * tile[top + i][min(column + 1, TILE - 1)] +
                                   above[i] * up + above[i + 1] * down);
            float2 solved = inverse[i] * sum + both[i] * sum.yx;
            up = now[i];
            now[i] = before[i] + (solved - before[i]) * momentum(iteration);
            before[i] = up;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (column < halo || column >= TILE - halo || x >= size.x) return;
    UNROLLED for (int i = 0; i < STRIP; i++) {
        if (top + i < halo || top + i >= TILE - halo || y + i >= size.y) continue;
        store_pair((Pair){now[i].x, now[i].y}, next, size, x, y + i);
        if (next_older) store_pair((Pair){before[i].x, before[i].y}, next_older, size, x, y + i);
    }
}
#endif
