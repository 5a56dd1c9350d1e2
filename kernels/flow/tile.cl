// Many iterations in one launch, on a GPU. A group of TILE x TILE / STRIP work-items holds a tile
// of the flow in 8 KiB of local memory, and each work-item the equations of STRIP pixels of a column
// in registers. Every iteration spoils one more ring of the tile, so tiles overlap by `halo` a side.
//
// Pixels outside the image copy those at its border. They stay finite, and no link leads to them.
#if LANES == 1
#define STRIP 4

typedef struct {
    float2 now[STRIP], before[STRIP], diagonal[STRIP], pull[STRIP];
    float cross[STRIP], left[STRIP], right[STRIP], above[STRIP + 1];
} Strip;

INLINE float2 vector_of(Pair pair) { return make_float2(pair.u, pair.v); }

// The pixel at the top of this work-item's strip.
INLINE int2 strip_origin(int halo) {
    int2 group = make_int2(group_id(0), group_id(1));
    return group * (TILE - 2 * halo) - halo + make_int2(get_local_id(0), get_local_id(1) * STRIP);
}

INLINE void iterate(Strip *s, local float2 (*tile)[TILE], int first, int end) {
    int column = get_local_id(0), top = get_local_id(1) * STRIP;
    for (int iteration = first; iteration < end; iteration++) {
        UNROLLED for (int i = 0; i < STRIP; i++) tile[top + i][column] = s->now[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        float2 up = tile[max(top - 1, 0)][column], below = tile[min(top + STRIP, TILE - 1)][column];
        UNROLLED for (int i = 0; i < STRIP; i++) {
            float2 down = i + 1 < STRIP ? s->now[(i + 1) % STRIP] : below;
            float2 sum = s->pull[i] + (s->left[i] * tile[top + i][max(column - 1, 0)] +
                                       s->right[i] * tile[top + i][min(column + 1, TILE - 1)] +
                                       s->above[i] * up + s->above[i + 1] * down);
            float2 solved = s->diagonal[i] * sum + s->cross[i] * make_float2(sum.y, sum.x);
            up = s->now[i];
            s->now[i] = s->before[i] + (solved - s->before[i]) * momentum(iteration);
            s->before[i] = up;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

INLINE void store_unspoilt(float2 values[STRIP], global float *flow, int2 size, int halo) {
    int2 at = strip_origin(halo);
    int column = get_local_id(0), top = get_local_id(1) * STRIP;
    UNROLLED for (int i = 0; i < STRIP; i++) {
        bool unspoilt = min(column, top + i) >= halo && max(column, top + i) < TILE - halo;
        if (unspoilt && at.x < size.x && at.y + i < size.y) {
            store_pair(LITERAL(Pair){values[i].x, values[i].y}, flow, size, at.x, at.y + i);
        }
    }
}

// Iterations `first` to `end` - 1 on a stored system. `older` is the iteration before `flow`, and
// `next_older` gets that before `next`, unless it is null.
kernel void flow_relax_tile(SYSTEM, int first, int end, int halo, global const float *flow,
                            global const float *older, global float *next,
                            global float *next_older, PROOF) {
    SHARED float2 tile[TILE][TILE];
    int2 at = strip_origin(halo);
    global const float *down = links + size.x * size.y;
    Strip s;
    s.above[0] = at.y > 0 ? load(down, size, at.x, at.y - 1) : 0.0f;
    UNROLLED for (int i = 0; i < STRIP; i++) {
        int x = at.x, y = at.y + i;
        s.now[i] = vector_of(load_pair(flow, size, x, y));
        s.before[i] = vector_of(load_pair(older, size, x, y));
        s.diagonal[i] = vector_of(load_pair(diagonal, size, x, y));
        s.pull[i] = vector_of(load_pair(pull, size, x, y));
        s.cross[i] = load(cross, size, x, y);
        s.left[i] = x > 0 ? load(links, size, x - 1, y) : 0.0f;
        s.right[i] = load(links, size, x, y);
        s.above[i + 1] = y >= 0 ? load(down, size, x, y) : 0.0f;
    }
    iterate(&s, tile, first, end);
    store_unspoilt(s.now, next, size, halo);
    if (next_older) store_unspoilt(s.before, next_older, size, halo);
    PROVE;
}

#if WHOLE_WARPS
// A whole warp, for a GPU so large that a launch costs more than linearising the overlaps again. If
// one tile holds the level, it can do several `warps`.
kernel void flow_warp_tile(global const float *grey, global const float *first,
                           global const float *second, int2 size, float smoothness, int warps,
                           int iterations, int halo, global const float *flow, global float *next, PROOF) {
    SHARED float2 tile[TILE][TILE];
    int2 at = strip_origin(halo);
    for (int warp = 0; warp < warps; warp++) {
        global const float *from = warp == 0 ? flow : next;
        Strip s;
        UNROLLED for (int i = 0; i < STRIP; i++) {
            int x = within(at.x, size.x), y = within(at.y + i, size.y);
            Equation equation = equation_at(grey, first, second, from, size, smoothness, x, y);
            s.now[i] = s.before[i] = vector_of(load_pair(from, size, x, y));
            s.diagonal[i] = vector_of(equation.diagonal);
            s.pull[i] = vector_of(equation.pull);
            s.cross[i] = equation.cross;
            s.right[i] = equation.links[0];
            s.above[i + 1] = at.y + i >= 0 ? equation.links[1] : 0.0f;
            s.left[i] = equation.links[2];
            if (i == 0) s.above[0] = equation.links[3];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        iterate(&s, tile, 0, iterations);
        store_unspoilt(s.now, next, size, halo);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    PROVE;
}
#endif
#endif
