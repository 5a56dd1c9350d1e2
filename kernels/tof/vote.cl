// Each pixel takes the hypothesis with the greatest kernel density among its neighbours'
// hypotheses, and turns that phase into depth.
//
// voters      As unwrap.cl leaves them. Phases are scaled so that the kernel is 2^(-difference^2).
// nearness    The weight of a voter by its offset along one axis, from -RADIUS to RADIUS.
// geometry    Two packed images: metres of depth for each unit of phase, and the light source's
//             parallax, in units of phase. Both are NaN where the lens has no ray.
// depth       Packed metres: NaN for none, and -inf or +inf outside `limits`.
// confidence  Packed, from 0 to 1; may be null.
//
// `limit_before_parallax` applies the limits as the reference does with three hypotheses.
kernel void vote(global const float *voters, constant float *nearness, global const float *geometry,
                 int2 size, float min_confidence, float2 limits, int limit_before_parallax,
                 global float *depth, global float *confidence) {
    int x = get_global_id(0) * LANES, y = get_global_id(1);
    if (x >= size.x || y >= size.y) return;
    int stride = plane_stride(size), length = plane_length(size);
    voters += plane_index(size, x, y);

    floats phases[HYPOTHESES], densities[HYPOTHESES], total = 0.0f;
#pragma unroll
    for (int own = 0; own < HYPOTHESES; own++) {
        phases[own] = load(voters + 2 * own * length);
        densities[own] = 0.0f;
    }
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            global const float *voter = voters + dy * stride + dx;
            float near = nearness[RADIUS + dy] * nearness[RADIUS + dx];
#pragma unroll
            for (int other = 0; other < HYPOTHESES; other++) {
                floats phase = load(voter + 2 * other * length);
                floats weight = near * load(voter + (2 * other + 1) * length);
                total += weight;
#pragma unroll
                for (int own = 0; own < HYPOTHESES; own++) {
                    floats apart = phase - phases[own];
                    densities[own] += weight * decay(-apart * apart);
                }
            }
        }
    }

    floats phase = phases[0], density = densities[0];
#pragma unroll
    for (int own = 1; own < HYPOTHESES; own++) {
        phase = densities[own] > density ? phases[own] : phase;
        density = densities[own] > density ? densities[own] : density;
    }
    phase *= 1.0f / PHASE_SCALE;

    int pixel = y * size.x + x;
    floats direct = load(geometry + pixel) * phase;
    floats metres = direct / (1.0f - load(geometry + size.x * size.y + pixel) / phase);
    ints found = is_measured_column(size, x) && metres > 0.0f;
    density = found ? density / (total > 0.5f ? total : 0.5f) : 0.0f;
    floats limited = limit_before_parallax ? direct : metres;
    metres = limited < limits.x ? -INFINITY : limited > limits.y ? INFINITY : metres;
    store(found && density >= min_confidence ? metres : NAN, depth + pixel);
    if (confidence) store(density < 1.0f ? density : 1.0f, confidence + pixel);
}
