// Horn and Schunck's method as published in 1981: one level, one linearisation, and their stencils.

// The derivatives at the centre of a cube of 2x2 pixels in two frames, in grey levels. The flow
// starts as `last` times `last_scale`, or at zero if that is null.
kernel void flow_textbook_derivatives(global const float *first, global const float *second,
                                      int2 size, global float *gradient, global float *change,
                                      global const float *last, float last_scale,
                                      global float *flow, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        floats dx = 0.0f, dy = 0.0f, dt = 0.0f;
        UNROLLED for (int corner = 0; corner < 4; corner++) {
            int right = corner & 1, down = corner >> 1;
            floats a = load(first, size, x + right, y + down);
            floats b = load(second, size, x + right, y + down);
            dx += (right ? 0.25f : -0.25f) * (a + b);
            dy += (down ? 0.25f : -0.25f) * (a + b);
            dt += 0.25f * (b - a);
        }
        store_pair(LITERAL(Pair){dx, dy}, gradient, size, x, y);
        store(dt, change, size, x, y);
        Pair start = {0.0f, 0.0f};
        if (last) start = load_pair(last, size, x, y);
        store_pair(LITERAL(Pair){last_scale * start.u, last_scale * start.v}, flow, size, x, y);
    }
    PROVE;
}

INLINE floats local_mean(global const float *plane, int2 size, int x, int y) {
    floats sides = load(plane, size, x - 1, y) + load(plane, size, x + 1, y) +
                   load(plane, size, x, y - 1) + load(plane, size, x, y + 1);
    floats corners = load(plane, size, x - 1, y - 1) + load(plane, size, x + 1, y - 1) +
                     load(plane, size, x - 1, y + 1) + load(plane, size, x + 1, y + 1);
    return sides * (1.0f / 6.0f) + corners * (1.0f / 12.0f);
}

// One Jacobi iteration, from one buffer to the other.
kernel void flow_textbook_iterate(global const float *gradient, global const float *change,
                                  int2 size, float alpha, global const float *flow,
                                  global float *next, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        Pair mean = {local_mean(flow, size, x, y), local_mean(flow + size.x * size.y, size, x, y)};
        Pair g = load_pair(gradient, size, x, y);
        floats excess = (g.u * mean.u + g.v * mean.v + load(change, size, x, y)) /
                        (alpha * alpha + g.u * g.u + g.v * g.v);
        store_pair(LITERAL(Pair){mean.u - g.u * excess, mean.v - g.v * excess}, next, size, x, y);
    }
    PROVE;
}
