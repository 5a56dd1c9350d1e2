// Warps the second image by the flow so far, and sets up the linear system for a better flow w:
//
//     w = inverse * (pull + sum over the four neighbours of link * their w)
//
// `inverse` is a symmetric 2x2 matrix, stored as the pair `diagonal` and the plane `cross`. The
// pair `links` holds the link to the right and the one down, which are 0 at the border.

// A texture's value and derivatives, from the cubic B-spline over its pixels. The spline blurs
// almost alike wherever it is sampled, so that the flow is not drawn to whole pixels.
typedef struct {
    floats value, x, y, xx, xy, yy;
} Jet;

typedef struct {
    floats value, slope, bend;
} Spline;

// At `t` from the second of four samples towards the third.
INLINE Spline spline(floats a, floats b, floats c, floats d, floats t) {
    floats slope = 0.5f * (c - a), bend = a + c - 2.0f * b, jerk = (d - a + 3.0f * (b - c)) * t;
    floats rise = t * (slope + t * (0.5f * bend + jerk * (1.0f / 6.0f)));
    return LITERAL(Spline){b + bend * (1.0f / 6.0f) + rise, slope + t * (bend + 0.5f * jerk), bend + jerk};
}

// At the middle of three samples.
INLINE Spline knot(floats a, floats b, floats c) {
    floats bend = a + c - 2.0f * b;
    return LITERAL(Spline){b + bend * (1.0f / 6.0f), 0.5f * (c - a), bend};
}

INLINE Jet jet_of(Spline value, Spline slope, Spline bend) {
    return LITERAL(Jet){value.value, slope.value, value.slope, bend.value, slope.slope, value.bend};
}

INLINE Jet jet_at_pixel(global const float *texture, int2 size, int x, int y) {
    Spline r[3];
    UNROLLED for (int i = 0; i < 3; i++) {
        int row = y + i - 1;
        r[i] = knot(load(texture, size, x - 1, row), load(texture, size, x, row),
                    load(texture, size, x + 1, row));
    }
    return jet_of(knot(r[0].value, r[1].value, r[2].value),
                  knot(r[0].slope, r[1].slope, r[2].slope),
                  knot(r[0].bend, r[1].bend, r[2].bend));
}

INLINE Jet jet_at_target(global const float *texture, int2 size, Target target) {
    floats p[4][4];
    load_patch(p, texture, size, target.x, target.y);
    Spline r[4];
    UNROLLED for (int i = 0; i < 4; i++) {
        r[i] = spline(p[i][0], p[i][1], p[i][2], p[i][3], target.right);
    }
    return jet_of(spline(r[0].value, r[1].value, r[2].value, r[3].value, target.down),
                  spline(r[0].slope, r[1].slope, r[2].slope, r[3].slope, target.down),
                  spline(r[0].bend, r[1].bend, r[2].bend, r[3].bend, target.down));
}

// How firmly a pixel is tied to its neighbour: less across a jump in the flow or in the image.
INLINE floats link(Pair own, Pair other, floats grey_step, float smoothness) {
    floats du = other.u - own.u, dv = other.v - own.v, edge = grey_step * (1.0f / EDGE_STEP);
    return smoothness * (EDGE_LINK + 1.0f / (1.0f + edge * edge)) *
           rsqrt(du * du + dv * dv + SMOOTH_STEP * SMOOTH_STEP);
}

// One pixel's row of the system. Its links go right, down, left and up.
typedef struct {
    Pair diagonal, pull;
    floats cross, links[4];
} Equation;

// Three things should stay constant along the flow: the texture and its two slopes. Each residual
// is divided by its gradient, which turns it into pixels, and weighted so as to minimise its
// magnitude instead of its square.
INLINE Equation equation_at(global const float *grey, global const float *first,
                            global const float *second, global const float *flow, int2 size,
                            float smoothness, int x, int y) {
    Pair own = load_pair(flow, size, x, y);
    floats centre = load(grey, size, x, y), tie[4];
    UNROLLED for (int side = 0; side < 4; side++) {
        int step = side & 2 ? -1 : 1, dy = side & 1 ? step : 0, dx = step - dy;
        ints column = x + dx + LANE, row = y + dy;
        floats weight = link(own, load_pair(flow, size, x + dx, y + dy),
                             load(grey, size, x + dx, y + dy) - centre, smoothness);
        ints inside = (column >= 0) & (column < size.x) & (row >= 0) & (row < size.y);
        tie[side] = inside ? weight : (floats)0.0f;
    }
    floats ties = tie[0] + tie[1] + tie[2] + tie[3];

    Target target = target_of(own, size, x, y);
    Jet to = jet_at_target(second, size, target), from = jet_at_pixel(first, size, x, y);
    floats t = to.value - from.value, tx = to.x - from.x, ty = to.y - from.y;
    floats gx = 0.5f * (to.x + from.x), gy = 0.5f * (to.y + from.y);
    floats xx = 0.5f * (to.xx + from.xx), xy = 0.5f * (to.xy + from.xy);
    floats yy = 0.5f * (to.yy + from.yy);

    floats w = 1.0f / (gx * gx + gy * gy + FLAT * FLAT);
    floats wx = 1.0f / (xx * xx + xy * xy + FLAT * FLAT);
    floats wy = 1.0f / (xy * xy + yy * yy + FLAT * FLAT);
    floats seen = target.inside ? (floats)1.0f : (floats)0.0f;
    floats slopes = seen * rsqrt(wx * tx * tx + wy * ty * ty + SMALL_RESIDUAL * SMALL_RESIDUAL);
    w *= VALUE_WEIGHT * seen * rsqrt(w * t * t + SMALL_RESIDUAL * SMALL_RESIDUAL);
    wx *= slopes;
    wy *= slopes;

    floats uu = w * gx * gx + wx * xx * xx + wy * xy * xy + DAMPING;
    floats uv = w * gx * gy + wx * xx * xy + wy * xy * yy;
    floats vv = w * gy * gy + wx * xy * xy + wy * yy * yy + DAMPING;
    floats pull_u = uu * own.u + uv * own.v - (w * gx * t + wx * xx * tx + wy * xy * ty);
    floats pull_v = uv * own.u + vv * own.v - (w * gy * t + wx * xy * tx + wy * yy * ty);
    uu += ties;
    vv += ties;
    floats scale = 1.0f / (uu * vv - uv * uv);
    Equation equation;
    equation.diagonal = LITERAL(Pair){vv * scale, uu * scale};
    equation.pull = LITERAL(Pair){pull_u, pull_v};
    equation.cross = -uv * scale;
    UNROLLED for (int side = 0; side < 4; side++) equation.links[side] = tie[side];
    return equation;
}

kernel void flow_linearise(global const float *grey, global const float *first,
                           global const float *second, int2 size, float smoothness,
                           global const float *flow, global float *diagonal, global float *cross,
                           global float *pull, global float *links, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        Equation equation = equation_at(grey, first, second, flow, size, smoothness, x, y);
        store_pair(equation.diagonal, diagonal, size, x, y);
        store(equation.cross, cross, size, x, y);
        store_pair(equation.pull, pull, size, x, y);
        store_pair(LITERAL(Pair){equation.links[0], equation.links[1]}, links, size, x, y);
    }
    PROVE;
}
