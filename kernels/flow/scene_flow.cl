// From flow and two depth images to velocity and time to contact, at the earlier frame's pixels.
//
// Depth is held as disparity, focal length x baseline / Z, whose noise is the same at any range; 0
// is none. A surface's `growth` is Z before / Z after - 1. It is fitted at nodes NODE_STEP pixels
// apart, since one pixel's change of disparity is mostly noise.

// Disparities this close to `disparity` belong to its surface.
#define SURFACE(disparity) (SURFACE_STEP + SURFACE_SHARE * (disparity))
// Those this far from it are well before or behind it.
#define JUMP(disparity) (JUMP_STEP + JUMP_SHARE * (disparity))

// One work-item a pixel. `measured` (0 = filled) may be null.
kernel void scene_disparity(global const float *depth, global const uchar *measured, int area,
                            float at_one_metre, global float *disparity) {
    int pixel = get_global_id(0);
    if (pixel >= area) return;
    float z = depth[pixel];
    disparity[pixel] = z > 0.0f && (!measured || measured[pixel]) ? at_one_metre / z : 0.0f;
}

// Whether the 3x3 windows at both ends of the flow are alike, whatever their brightness.
INLINE ints looks_alike(global const float *first, global const float *second, Target target,
                        int2 size, int x, int y) {
    floats a[9], b[9], sum_a = 0.0f, sum_b = 0.0f, apart = 0.0f, contrast = 0.0f;
    load_window(a, first, size, x, y);
    sample_window(b, second, size, target);
    UNROLL for (int i = 0; i < 9; i++) {
        sum_a += a[i];
        sum_b += b[i];
    }
    UNROLL for (int i = 0; i < 9; i++) {
        floats p = a[i] - sum_a * (1.0f / 9.0f), q = b[i] - sum_b * (1.0f / 9.0f);
        apart += (p - q) * (p - q);
        contrast += p * p + q * q;
    }
    return apart <= UNLIKE_SHARE * contrast + 9.0f * UNLIKE_NOISE * UNLIKE_NOISE;
}

// A covered pixel has no match, and tends to get the flow of what covers it, which leads to a depth
// that fits. So this asks where the flow of neighbours on its surface would take it: whether that
// is behind something much nearer than `arrival`.
INLINE ints gets_covered(global const float *flow, global const float *before,
                         global const float *after, floats arrival, int2 size, int x, int y) {
    Pair own = load_pair(flow, size, x, y);
    floats disparity = load(before, size, x, y), nearest = 0.0f;
    for (int neighbour = 0; neighbour < 4 * COVER_RINGS; neighbour++) {
        int reach = (COVER_REACH << neighbour / 4) * (neighbour & 1 ? 1 : -1);
        int dy = neighbour & 2 ? reach : 0, dx = reach - dy;
        Pair other = load_pair(flow, size, x + dx, y + dy);
        ints asked = (magnitude(other.u - own.u) + magnitude(other.v - own.v) >= 1.0f) &
                     (magnitude(load(before, size, x + dx, y + dy) - disparity) < SURFACE(disparity));
        if (!ANY(asked)) continue;
        Target target = target_of((Pair){other.u + 0.5f, other.v + 0.5f}, size, x, y);
        floats there = gather(after, target.y * size.x + target.x);
        nearest = (asked & target.inside) ? most(nearest, there) : nearest;
    }
    return nearest - arrival > JUMP(arrival);
}

// Follows each pixel into the second frame. `track` is the pair of its disparity, or 0 if it is
// lost, and that disparity's change.
kernel void scene_track(global const float *first, global const float *second,
                        global const float *flow, global const float *before,
                        global const float *after, int2 size, global float *track) {
    PIXELS_OF(size);
    Target target = target_of(load_pair(flow, size, x, y), size, x, y);
    floats corners[4], weights[4], nearest = 0.0f, heaviest = 0.0f, sum = 0.0f, weight = 0.0f;
    UNROLL for (int i = 0; i < 4; i++) {
        corners[i] = gather(after, each_within(target.y + i / 2, size.y) * size.x +
                                       each_within(target.x + i % 2, size.x));
        weights[i] = (i % 2 ? target.right : 1.0f - target.right) *
                     (i / 2 ? target.down : 1.0f - target.down);
        nearest = weights[i] > heaviest ? corners[i] : nearest;
        heaviest = most(heaviest, weights[i]);
    }
    // Interpolating across an edge would make up a depth between its sides.
    UNROLL for (int i = 0; i < 4; i++) {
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

// One work-item a node: it takes the flow and the track of the pixel at its centre. Its weight is 0
// if that is lost, and small near the surface's rim, where the flow is mixed with what lies beyond.
kernel void scene_sample(global const float *flow, global const float *track, int2 size,
                         global float *node_flow, global float *node_track,
                         global float *node_weight, int2 nodes) {
    int2 node = (int2)(get_global_id(0), get_global_id(1));
    if (node.x >= nodes.x || node.y >= nodes.y) return;
    int2 at = min(node * NODE_STEP + NODE_STEP / 2, size - 1);
    UNROLL for (int plane = 0; plane < 2; plane++) {
        int from = (plane * size.y + at.y) * size.x + at.x;
        int to = (plane * nodes.y + node.y) * nodes.x + node.x;
        node_flow[to] = flow[from];
        node_track[to] = track[from];
    }
    float disparity = track[at.y * size.x + at.x], weight = 1.0f;
    UNROLL for (int side = 0; side < 4; side++) {
        int reach = side & 1 ? NODE_STEP : -NODE_STEP, dy = side & 2 ? reach : 0;
        float other = track[within(at.y + dy, size.y) * size.x + within(at.x + reach - dy, size.x)];
        if (other == 0.0f || fabs(other - disparity) >= SURFACE(disparity)) weight = RIM_WEIGHT;
    }
    node_weight[node.y * nodes.x + node.x] = disparity > 0.0f ? weight : 0.0f;
}

// A node's growth and its precision (1 / variance, or 0 for none), from the nodes around it that
// share its surface and roughly its flow. Two witnesses are weighed:
//
// - the mean change of disparity;
// - looming. The flow w is regressed on the offset p and the disparity d, as
//   w = shift + (growth + i turn) p + parallax d, with w and p as complex numbers. The last term
//   takes up what sliding or turning does to a slanted surface.
kernel void scene_fit(global const float *node_flow, global const float *node_track,
                      global const float *node_weight, int2 nodes, global float *fit) {
    PIXELS_OF(nodes);
    Pair flow = load_pair(node_flow, nodes, x, y), track = load_pair(node_track, nodes, x, y);
    floats disparity = most(track.u, 1e-3f), surface = SURFACE(track.u);
    floats stretch = FLOW_STRETCH + magnitude(track.v) / disparity;
    floats n = 1e-9f, px = 0.0f, py = 0.0f, d = 0.0f, u = 0.0f, v = 0.0f, e = 0.0f;
    floats pp = 0.0f, xd = 0.0f, yd = 0.0f, dd = 0.0f, du = 0.0f, dv = 0.0f;
    floats along = 0.0f, around = 0.0f, ww = 0.0f, ee = 0.0f;
    for (int j = -TAPS * TAP_STEP; j <= TAPS * TAP_STEP; j += TAP_STEP) {
        if (y + j < 0 || y + j >= nodes.y) continue;
        for (int i = -TAPS * TAP_STEP; i <= TAPS * TAP_STEP; i += TAP_STEP) {
            Pair w = load_pair(node_flow, nodes, x + i, y + j);
            Pair other = load_pair(node_track, nodes, x + i, y + j);
            float tx = i * NODE_STEP, ty = j * NODE_STEP, reach = tx * tx + ty * ty;
            floats tu = w.u - flow.u, tv = w.v - flow.v, td = other.u - track.u;
            floats te = other.v - track.v, speed = tu * tu + tv * tv;
            floats scale = FLOW_STEP * FLOW_STEP + stretch * stretch * reach;
            ints same = (x + i + LANE >= 0) & (x + i + LANE < nodes.x) &
                        (most(magnitude(td), magnitude(te)) < surface);
            floats weight = load(node_weight, nodes, x + i, y + j) * scale / (scale + speed);
            floats g = same ? weight : (floats)0.0f, gd = g * td;
            n += g, px += g * tx, py += g * ty, d += gd, u += g * tu, v += g * tv, e += g * te;
            pp += g * reach, xd += gd * tx, yd += gd * ty, dd += gd * td, du += gd * tu, dv += gd * tv;
            along += g * (tx * tu + ty * tv), around += g * (tx * tv - ty * tu);
            ww += g * speed, ee += g * te * te;
        }
    }
    // From sums to means and covariances.
    floats r = 1.0f / n;
    px *= r, py *= r, d *= r, u *= r, v *= r, e *= r;
    xd = xd * r - px * d, yd = yd * r - py * d, du = du * r - d * u, dv = dv * r - d * v;
    // Then what the disparity explains is taken out of each.
    floats per_dd = 1.0f / (dd * r - d * d + DISPARITY_NOISE * DISPARITY_NOISE);
    pp = most(pp * r - px * px - py * py - (xd * xd + yd * yd) * per_dd, 0.0f) + LEAST_REACH;
    along = along * r - px * u - py * v - (xd * du + yd * dv) * per_dd;
    around = around * r - px * v + py * u - (xd * dv - yd * du) * per_dd;
    ww = ww * r - u * u - v * v - (du * du + dv * dv) * per_dd;

    floats looming = along / pp, scatter = most(ww - (along * along + around * around) / pp, 0.0f);
    floats looming_variance = (scatter + FLOW_NOISE * FLOW_NOISE) * ALIKE_TAPS * r / pp;
    floats change = track.v + e, bias = CHANGE_BIAS * change;
    floats change_variance = CHANGE_FLOOR * CHANGE_FLOOR + bias * bias +
                             (most(ee * r - e * e, 0.0f) + DISPARITY_NOISE * DISPARITY_NOISE) * ALIKE_TAPS * r;

    // Looming corrects the change, within that change's own uncertainty. Where the two are far
    // apart, the depth at the flow's end is another surface's.
    floats mean = most(track.u + d, 1e-3f), gap = looming * mean - change;
    floats share = change_variance / (change_variance + looming_variance * mean * mean);
    floats leeway = LEEWAY + 3.0f * sqrt(change_variance);
    floats growth = (change + least(most(gap * share, -leeway), leeway)) / mean;
    ints sound = (track.u > 0.0f) & (magnitude(gap) <= JUMP(mean)) & (growth > -0.9f);
    Pair result = {sound ? growth : (floats)0.0f, sound ? 1.0f / (share * looming_variance) : (floats)0.0f};
    store_pair(result, fit, nodes, x, y);
}

// One work-item a pixel: its growth is that of those of the four nodes around it that share its
// surface. `pinhole` is (cx, cy, 1 / fx, 1 / fy). `velocity` or `contact` may be null.
kernel void scene_velocity(global const float *flow, global const float *track, int2 size,
                           global const float *node_track, global const float *fit, int2 nodes,
                           float4 pinhole, float at_one_metre, float seconds, float certainty,
                           global float *velocity, global float *contact) {
    int x = get_global_id(0), y = get_global_id(1), pixel = y * size.x + x, area = size.x * size.y;
    if (x >= size.x || y >= size.y) return;
    float disparity = track[pixel], change = track[area + pixel];
    float sum = 0.0f, precision = 0.0f, count = 0.0f;
    UNROLL for (int i = 0; i < 4; i++) {
        int node = within((y + NODE_STEP / 2) / NODE_STEP - i / 2, nodes.y) * nodes.x +
                   within((x + NODE_STEP / 2) / NODE_STEP - i % 2, nodes.x);
        int second = nodes.x * nodes.y + node;
        bool same = (disparity > 0.0f) & (fabs(node_track[node] - disparity) < SURFACE(disparity)) &
                    (fabs(node_track[second] - change) < SURFACE(disparity));
        float weight = same ? fit[second] : 0.0f;
        sum += weight * fit[node];
        precision += weight;
        count += weight > 0.0f;
    }
    float growth = count > 0.0f ? sum / precision : NAN;
    if (velocity) {
        float z = at_one_metre / disparity, next_z = z / (1.0f + growth), rate = 1.0f / seconds;
        float2 ray = ((float2)(x, y) - pinhole.xy) * pinhole.zw;
        float2 turn = (float2)(flow[pixel], flow[area + pixel]) * pinhole.zw;
        float forward = -growth * next_z * rate;
        vstore3((float3)(ray * forward + turn * (next_z * rate), forward), pixel, velocity);
    }
    if (contact) {
        bool certain = growth > 0.0f && growth * growth * precision > certainty * certainty * count;
        contact[pixel] = count == 0.0f ? NAN : certain ? seconds / growth : INFINITY;
    }
}
