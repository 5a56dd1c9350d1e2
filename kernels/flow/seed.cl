// A level's first guess at the flow, in that level's pixels.

// Bilinear from the level above, or zero if `coarse` is null.
kernel void flow_enlarge(global const float *coarse, int2 coarse_size, global float *flow,
                         int2 size, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        ints column = x + LANE;
        ints near_x = each_within(column >> 1, coarse_size.x);
        ints far_x = each_within((column >> 1) + 2 * (column & 1) - 1, coarse_size.x);
        int near_y = (y >> 1) * coarse_size.x;
        int far_y = within((y >> 1) + 2 * (y & 1) - 1, coarse_size.y) * coarse_size.x;
        UNROLLED for (int component = 0; component < 2; component++) {
            floats value = 0.0f;
            if (coarse) {
                global const float *plane = coarse + component * coarse_size.x * coarse_size.y;
                global const float *near = plane + near_y, *far = plane + far_y;
                value = 2.0f * blend(blend(gather(float, near, near_x), gather(float, near, far_x), 0.25f),
                                     blend(gather(float, far, near_x), gather(float, far, far_x), 0.25f), 0.25f);
            }
            store(value, flow + component * size.x * size.y, size, x, y);
        }
    }
    PROVE;
}

// How badly the 3x3 `window` fits the second image under `flow`: the mean absolute difference in
// grey levels, less the difference of the means. Infinite outside the image.
INLINE floats mismatch(floats window[9], global const float *second, Pair flow, int2 size, int x,
                       int y) {
    Target target = target_of(flow, size, x, y);
    floats differences[9], sum = 0.0f, cost = 0.0f;
    sample_window(differences, second, size, target);
    UNROLLED for (int i = 0; i < 9; i++) {
        differences[i] -= window[i];
        sum += differences[i];
    }
    UNROLLED for (int i = 0; i < 9; i++) cost += magnitude(differences[i] - sum * (1.0f / 9.0f));
    return target.inside ? cost * (1.0f / 9.0f) : (floats)INFINITY;
}

// Lets each pixel take the flow of one of eight neighbours, or its flow in the last frame pair,
// if that fits clearly better. This restores the edges that the coarser level smeared, which
// linearised steps cannot.
//
// `last` is at full size and may be null; `last_scale` takes it to this level and time step.
kernel void flow_adopt(global const float *first, global const float *second,
                       global const float *flow, global float *adopted, int2 size,
                       global const float *last, int2 last_size, int level, float last_scale, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        Pair own = load_pair(flow, size, x, y), best = own;
        floats window[9], lowest = 0.0f;
        bool judged = false;
        for (int candidate = 0; candidate < (last ? 9 : 8); candidate++) {
            Pair rival;
            if (candidate < 8) {
                int reach = (candidate & 4 ? FAR_REACH : NEAR_REACH) * (candidate & 1 ? 1 : -1);
                int dy = candidate & 2 ? reach : 0;
                rival = load_pair(flow, size, x + reach - dy, y + dy);
            } else {
                int centre = (1 << level) >> 1;
                ints pixel = within((y << level) + centre, last_size.y) * last_size.x +
                             each_within(((x + LANE) << level) + centre, last_size.x);
                rival.u = last_scale * gather(float, last, pixel);
                rival.v = last_scale * gather(float, last + last_size.x * last_size.y, pixel);
            }
            ints differs = magnitude(rival.u - own.u) + magnitude(rival.v - own.v) >= RIVAL_DISTANCE;
            // Most pixels have no rival, and never read the images.
            if (!any_lane(differs)) continue;
            if (!judged) {
                load_window(window, first, size, x, y);
                floats cost = mismatch(window, second, own, size, x, y);
                // What leaves the image cannot be judged, and stays.
                lowest = cost < INFINITY ? cost * RIVAL_SHARE - RIVAL_MARGIN : (floats)0.0f;
                judged = true;
            }
            floats cost = mismatch(window, second, rival, size, x, y);
            ints wins = differs & (cost < lowest);
            lowest = wins ? cost : lowest;
            best.u = wins ? rival.u : best.u;
            best.v = wins ? rival.v : best.v;
        }
        store_pair(best, adopted, size, x, y);
    }
    PROVE;
}
