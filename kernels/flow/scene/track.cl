// Follows each pixel of the earlier frame into the later one, with its depth.
//
// Depth is held as disparity, focal length x baseline / Z, whose noise is the same at any range; 0
// is none.

// Disparities this close to `disparity` belong to its surface.
#define SURFACE(disparity) (SURFACE_STEP + SURFACE_SHARE * (disparity))
// Those this far from it are well before or behind it.
#define JUMP(disparity) (JUMP_STEP + JUMP_SHARE * (disparity))

// One work-item a pixel. `measured` (0 = filled) may be null.
kernel void scene_disparity(global const float *depth, global const uchar *measured, int area,
                            float at_one_metre, global float *disparity, PROOF) {
    int pixel = get_global_id(0);
    if (pixel < area) {
        float z = depth[pixel];
        disparity[pixel] = z > 0.0f && (!measured || measured[pixel]) ? at_one_metre / z : 0.0f;
    }
    PROVE;
}

// Whether the 3x3 windows at both ends of the flow are alike, whatever their brightness.
INLINE ints looks_alike(global const float *first, global const float *second, Target target,
                        int2 size, int x, int y) {
    floats a[9], b[9], sum_a = 0.0f, sum_b = 0.0f, apart = 0.0f, contrast = 0.0f;
    load_window(a, first, size, x, y);
    sample_window(b, second, size, target);
    UNROLLED for (int i = 0; i < 9; i++) {
        sum_a += a[i];
        sum_b += b[i];
    }
    UNROLLED for (int i = 0; i < 9; i++) {
        floats p = a[i] - sum_a * (1.0f / 9.0f), q = b[i] - sum_b * (1.0f / 9.0f);
        apart += (p - q) * (p - q);
        contrast += p * p + q * q;
    }
    return apart <= UNLIKE_SHARE * contrast + 9.0f * UNLIKE_NOISE * UNLIKE_NOISE;
}

// A covered pixel has no match, and tends to get the flow of what covers it, which leads to a depth
// that fits. So this asks where the flow of neighbours on its surface would take it: whether that
// is behind another surface, nearer than `arrival`.
INLINE ints gets_covered(global const float *flow, global const float *before,
                         global const float *after, floats arrival, int2 size, int x, int y) {
    Pair own = load_pair(flow, size, x, y);
    floats disparity = load(before, size, x, y), nearest = 0.0f;
    for (int neighbour = 0; neighbour < 4 * COVER_RINGS; neighbour++) {
        int reach = (COVER_REACH << neighbour / 4) * (neighbour & 1 ? 1 : -1);
        int dy = neighbour & 2 ? reach : 0, dx = reach - dy;
        Pair other = load_pair(flow, size, x + dx, y + dy);
        floats step = load(before, size, x + dx, y + dy) - disparity;
        ints asked = (magnitude(other.u - own.u) + magnitude(other.v - own.v) >= 1.0f) &
                     (magnitude(step) < SURFACE(disparity));
        if (!any_lane(asked)) continue;
        Target target = target_of(LITERAL(Pair){other.u + 0.5f, other.v + 0.5f}, size, x, y);
        floats there = gather(float, after, target.y * size.x + target.x);
        nearest = (asked & target.inside) ? most(nearest, there) : nearest;
    }
    return nearest - arrival > SURFACE(arrival);
}

// `track` is the pair of a pixel's disparity, or 0 if it is lost, and that disparity's change.
kernel void scene_track(global const float *first, global const float *second,
                        global const float *flow, global const float *before,
                        global const float *after, int2 size, global float *track, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        Target target = target_of(load_pair(flow, size, x, y), size, x, y);
        floats corners[4], weights[4], nearest = 0.0f, heaviest = 0.0f, sum = 0.0f, weight = 0.0f;
        UNROLLED for (int i = 0; i < 4; i++) {
            corners[i] = gather(float, after, each_within(target.y + i / 2, size.y) * size.x +
                                           each_within(target.x + i % 2, size.x));
            weights[i] = (i % 2 ? target.right : 1.0f - target.right) *
                         (i / 2 ? target.down : 1.0f - target.down);
            nearest = weights[i] > heaviest ? corners[i] : nearest;
            heaviest = most(heaviest, weights[i]);
        }
        // Interpolating across an edge would make up a depth between its sides.
        UNROLLED for (int i = 0; i < 4; i++) {
            ints same = (corners[i] > 0.0f) & (magnitude(corners[i] - nearest) <= SURFACE(nearest));
            sum += same ? weights[i] * corners[i] : (floats)0.0f;
            weight += same ? weights[i] : (floats)0.0f;
        }
        floats own = load(before, size, x, y);
        ints found = target.inside & (own > 0.0f) & (nearest > 0.0f) &
                     looks_alike(first, second, target, size, x, y) &
                     !gets_covered(flow, before, after, nearest, size, x, y);
        Pair result = {found ? own : (floats)0.0f, found ? sum / weight - own : (floats)0.0f};
        store_pair(result, track, size, x, y);
    }
    PROVE;
}
