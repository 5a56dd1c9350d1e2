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

// Two hypotheses of a pixel are equal or at least 1/3 apart in phase, so no voter gives the pair
// more than 1.14 times its weight. One with over half of that has won, and ends the count.
#define MAJORITY 0.575f

// The weight of the votes for `phase`; `total` receives that of all votes.
INLINE floats density_at(floats phase, global const float *voters, constant float *nearness,
                         int2 size, floats *total) {
    int stride = plane_stride(size), length = plane_length(size);
    floats density = 0.0f, weights = 0.0f;
    for (int dy = -RADIUS; dy <= ROLLED(RADIUS); dy++) {
        for (int rank = 0; rank < ROLLED(HYPOTHESES); rank++) {
            global const float *row = voters + 2 * rank * length + dy * stride;
            floats row_density = 0.0f, row_weights = 0.0f;
#pragma unroll
            for (int dx = -RADIUS; dx <= RADIUS; dx++) {
                floats apart = load(row + dx) - phase;
                floats weight = nearness[RADIUS + dx] * load(row + length + dx);
                row_density += weight * decay(apart * apart);
                row_weights += weight;
            }
            density += nearness[RADIUS + dy] * row_density;
            weights += nearness[RADIUS + dy] * row_weights;
        }
    }
    *total = weights;
    return density;
}

kernel void vote(global const float *voters, constant float *nearness, global const float *geometry,
                 int2 size, float min_confidence, float min_depth, float max_depth,
                 int limit_before_parallax, global float *depth, global float *confidence, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        voters += plane_index(size, x, y);

        floats phase = load(voters), total;
        floats density = density_at(phase, voters, nearness, size, &total);
        for (int rank = 1; rank < HYPOTHESES && !all_lanes(density >= MAJORITY * total); rank++) {
            floats rival = load(voters + 2 * rank * plane_length(size));
            floats rival_density = density_at(rival, voters, nearness, size, &total);
            phase = rival_density > density ? rival : phase;
            density = rival_density > density ? rival_density : density;
        }
        phase *= 1.0f / PHASE_SCALE;

        int pixel = y * size.x + x;
        floats direct = load(geometry + pixel) * phase;
        floats metres = direct / (1.0f - load(geometry + size.x * size.y + pixel) / phase);
        ints found = is_measured_column(size, x) && metres > 0.0f;
        density = found ? density / (total > 0.5f ? total : 0.5f) : 0.0f;
        floats limited = limit_before_parallax ? direct : metres;
        metres = limited < min_depth ? -INFINITY : limited > max_depth ? INFINITY : metres;
        store(found && density >= min_confidence ? metres : NAN, depth + pixel);
        if (confidence) store(density < 1.0f ? density : 1.0f, confidence + pixel);
    }
    PROVE;
}
