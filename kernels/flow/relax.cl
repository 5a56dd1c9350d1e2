// Jacobi iterations on the system of linearise.cl, between two buffers.
//
// Each iteration overshoots from the one before last by a growing factor (the fast semi-iterative
// scheme), so that n of them spread the flow as far as n (n + 1) / 3 plain ones.

INLINE float momentum(int iteration) { return (4 * iteration + 2.0f) / (2 * iteration + 3.0f); }

// One iteration. `next` may be `older`; for the first iteration `older` is `flow`.
kernel void flow_relax(global const float *diagonal, global const float *cross,
                       global const float *pull, global const float *links, int2 size,
                       int iteration, global const float *flow, global const float *older,
                       global float *next) {
    PIXELS_OF(size);
    Pair sum = load_pair(pull, size, x, y), ahead = load_pair(links, size, x, y);
    floats behind = x + LANE > 0 ? load(links, size, x - 1, y) : (floats)0.0f;
    floats above = y > 0 ? load(links + size.x * size.y, size, x, y - 1) : (floats)0.0f;
    Pair left = load_pair(flow, size, x - 1, y), right = load_pair(flow, size, x + 1, y);
    Pair up = load_pair(flow, size, x, y - 1), down = load_pair(flow, size, x, y + 1);
    sum.u += behind * left.u + ahead.u * right.u + above * up.u + ahead.v * down.u;
    sum.v += behind * left.v + ahead.u * right.v + above * up.v + ahead.v * down.v;

    Pair inverse = load_pair(diagonal, size, x, y), result = load_pair(older, size, x, y);
    floats both = load(cross, size, x, y);
    result.u = blend(result.u, inverse.u * sum.u + both * sum.v, momentum(iteration));
    result.v = blend(result.v, inverse.v * sum.v + both * sum.u, momentum(iteration));
    store_pair(result, next, size, x, y);
}

#if LANES == 1
#define STRIP 4

INLINE float2 pair_at(global const float *planes, int area, int pixel) {
    return (float2)(planes[pixel], planes[area + pixel]);
}

// Iterations `first` to `end` - 1 in one launch. A group of TILE x TILE / STRIP work-items holds a
// tile in 8 KiB of local memory, and each work-item the system of STRIP pixels of a column in
// registers. Every iteration spoils one more ring of the tile, so tiles overlap by `halo` a side.
// `next_older` gets the last iteration but one, unless it is null.
kernel void flow_relax_tile(global const float *diagonal, global const float *cross,
                            global const float *pull, global const float *links, int2 size,
                            int first, int end, int halo, global const float *flow,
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
    UNROLL for (int i = 0; i < STRIP; i++) {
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
        UNROLL for (int i = 0; i < STRIP; i++) tile[top + i][column] = now[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        float2 up = tile[max(top - 1, 0)][column];
        UNROLL for (int i = 0; i < STRIP; i++) {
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
    UNROLL for (int i = 0; i < STRIP; i++) {
        if (top + i < halo || top + i >= TILE - halo || y + i >= size.y) continue;
        store_pair((Pair){now[i].x, now[i].y}, next, size, x, y + i);
        if (next_older) store_pair((Pair){before[i].x, before[i].y}, next_older, size, x, y + i);
    }
}
#endif
