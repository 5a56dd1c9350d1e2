// A surface's growth, Z before / Z after - 1. It is fitted at nodes NODE_STEP pixels apart, each
// from many others, since one pixel's change of disparity is mostly noise.

// One work-item a node: it takes the flow and the track of the pixel at its centre. Its weight is 0
// if that is lost, and small near the surface's rim, where the flow is mixed with what lies beyond.
kernel void scene_sample(global const float *flow, global const float *track, int2 size,
                         global float *node_flow, global float *node_track,
                         global float *node_weight, int2 nodes, PROOF) {
    int2 node = make_int2(get_global_id(0), get_global_id(1));
    if (node.x < nodes.x && node.y < nodes.y) {
        int2 at = min(node * NODE_STEP + NODE_STEP / 2, size - 1);
        UNROLLED for (int plane = 0; plane < 2; plane++) {
            int from = (plane * size.y + at.y) * size.x + at.x;
            int to = (plane * nodes.y + node.y) * nodes.x + node.x;
            node_flow[to] = flow[from];
            node_track[to] = track[from];
        }
        float disparity = track[at.y * size.x + at.x], weight = 1.0f;
        UNROLLED for (int side = 0; side < 4; side++) {
            int reach = side & 1 ? NODE_STEP : -NODE_STEP, dy = side & 2 ? reach : 0;
            float other = track[within(at.y + dy, size.y) * size.x + within(at.x + reach - dy, size.x)];
            if (other == 0.0f || fabs(other - disparity) >= SURFACE(disparity)) weight = RIM_WEIGHT;
        }
        node_weight[node.y * nodes.x + node.x] = disparity > 0.0f ? weight : 0.0f;
    }
    PROVE;
}

// Weighted sums over a node's taps, all relative to the node: their offset p = (x, y) in pixels,
// flow w = (u, v), disparity d and its change e. `along` is p . w and `around` is p x w.
typedef struct {
    floats n, x, y, d, u, v, e;
    floats pp, xd, yd, dd, du, dv, along, around, ww, ee;
} Sums;

// The taps are the nodes around that share the surface, weighted by how alike their flow is.
INLINE Sums sum_taps(global const float *node_flow, global const float *node_track,
                     global const float *node_weight, int2 nodes, int x, int y) {
    Pair flow = load_pair(node_flow, nodes, x, y), track = load_pair(node_track, nodes, x, y);
    floats stretch = FLOW_STRETCH + magnitude(track.v) / most(track.u, 1e-3f);
    Sums s = {1e-9f};
    for (int j = -TAPS * TAP_STEP; j <= TAPS * TAP_STEP; j += TAP_STEP) {
        if (y + j < 0 || y + j >= nodes.y) continue;
        for (int i = -TAPS * TAP_STEP; i <= TAPS * TAP_STEP; i += TAP_STEP) {
            Pair w = load_pair(node_flow, nodes, x + i, y + j);
            Pair other = load_pair(node_track, nodes, x + i, y + j);
            float px = i * NODE_STEP, py = j * NODE_STEP, pp = px * px + py * py;
            floats u = w.u - flow.u, v = w.v - flow.v, ww = u * u + v * v;
            floats d = other.u - track.u, e = other.v - track.v;
            floats scale = FLOW_STEP * FLOW_STEP + stretch * stretch * pp;
            floats g = load(node_weight, nodes, x + i, y + j) * scale / (scale + ww);
            ints same = (x + i + LANE >= 0) & (x + i + LANE < nodes.x) &
                        (most(magnitude(d), magnitude(e)) < SURFACE(track.u));
            g = same ? g : (floats)0.0f;
            floats gd = g * d;
            s.n += g, s.x += g * px, s.y += g * py, s.d += gd, s.u += g * u, s.v += g * v;
            s.xd += gd * px, s.yd += gd * py, s.dd += gd * d, s.du += gd * u, s.dv += gd * v;
            s.along += g * (px * u + py * v), s.around += g * (px * v - py * u);
            s.pp += g * pp, s.ww += g * ww, s.e += g * e, s.ee += g * e * e;
        }
    }
    return s;
}

typedef struct {
    floats value, variance;
} Estimate;

// Growth as the image shows it. With w and p as complex numbers, this regresses
//
//     w = shift + (growth + i turn) p + parallax d
//
// where the last term takes up what sliding or turning does to a slanted surface.
INLINE Estimate looming(Sums s) {
    floats r = 1.0f / s.n, x = s.x * r, y = s.y * r, d = s.d * r, u = s.u * r, v = s.v * r;
    floats xd = s.xd * r - x * d, yd = s.yd * r - y * d;
    floats du = s.du * r - d * u, dv = s.dv * r - d * v;
    // Covariances, less what the disparity explains of each.
    floats per_dd = 1.0f / (s.dd * r - d * d + DISPARITY_NOISE * DISPARITY_NOISE);
    floats pp = most(s.pp * r - x * x - y * y - (xd * xd + yd * yd) * per_dd, 0.0f) + LEAST_REACH;
    floats along = s.along * r - x * u - y * v - (xd * du + yd * dv) * per_dd;
    floats around = s.around * r - x * v + y * u - (xd * dv - yd * du) * per_dd;
    floats ww = s.ww * r - u * u - v * v - (du * du + dv * dv) * per_dd;
    floats scatter = most(ww - (along * along + around * around) / pp, 0.0f);
    return LITERAL(Estimate){along / pp, (scatter + FLOW_NOISE * FLOW_NOISE) * ALIKE_TAPS * r / pp};
}

// The mean change of disparity, in pixels; `own` is the node's.
INLINE Estimate mean_change(Sums s, floats own) {
    floats r = 1.0f / s.n, e = s.e * r, bias = CHANGE_BIAS * (own + e);
    floats scatter = most(s.ee * r - e * e, 0.0f) + DISPARITY_NOISE * DISPARITY_NOISE;
    floats variance = CHANGE_FLOOR * CHANGE_FLOOR + bias * bias + scatter * ALIKE_TAPS * r;
    return LITERAL(Estimate){own + e, variance};
}

// `fit` is the pair of a node's growth and its precision: 1 / variance, or 0 for none.
//
// Looming corrects the change of disparity, but not far beyond that change's own uncertainty. Where
// the two are a jump apart, the depth at the flow's end is another surface's.
kernel void scene_fit(global const float *node_flow, global const float *node_track,
                      global const float *node_weight, int2 nodes, global float *fit, PROOF) {
    FOR_PIXELS(nodes.x, nodes.y) {
        Pair track = load_pair(node_track, nodes, x, y);
        Sums sums = sum_taps(node_flow, node_track, node_weight, nodes, x, y);
        Estimate seen = looming(sums), change = mean_change(sums, track.v);
        floats disparity = most(track.u + sums.d / sums.n, 1e-3f);
        floats gap = seen.value * disparity - change.value;
        floats share = change.variance / (change.variance + seen.variance * disparity * disparity);
        floats leeway = LEEWAY + 3.0f * sqrt(change.variance);
        floats growth = (change.value + least(most(gap * share, -leeway), leeway)) / disparity;
        ints sound = (track.u > 0.0f) & (magnitude(gap) <= JUMP(disparity)) & (growth > -0.9f);
        floats precision = 1.0f / (share * seen.variance);
        Pair result = {sound ? growth : (floats)0.0f, sound ? precision : (floats)0.0f};
        store_pair(result, fit, nodes, x, y);
    }
    PROVE;
}
