// Each bearing's profile: the range and height of what is seen along it, from the view's lower edge
// upwards. Lengths are millimetres.
//
// points  `samples` rows of `count` bearings: the range, 0 to 65535, in the lower half of a word, and
//         the signed height in the upper.
// errors  Likewise: one standard deviation of that height, up to UNKNOWN - 1, or why there is no point.

typedef struct { int count, samples, step, slope, clearance, slice_scale, max_range, max_gap; float spacing; } Limits;

INLINE int range_of(uint point) { return point & 0xffff; }
INLINE int height_of(uint point) { return (int)point >> 16; }
INLINE int within(float value, float low, float high) { return (int)(value > low ? value < high ? value : high : low); }

// A work-item makes a sample, or on a CPU a row. `saturated` is there unless HAS_DEVIATION, or null.
kernel void sample_profiles(VIEW, global const uchar *restrict saturated, global const Survey *restrict survey,
                            global const float *restrict lines, Limits limits, global uint *restrict points,
                            global uchar *restrict errors, PROOF) {
    const int row = get_global_id(1), count = limits.count;
    if (row < limits.samples) {
        const float up_x = survey->levels[0].up.x, up_y = survey->levels[0].up.y, up_z = survey->levels[0].up.z;
        const float above = survey->levels[0].height, per_height = inverse(above), upward = (row + 0.5f) * limits.spacing;
        FOR_COLUMNS(i, count) {
            const float across = lines[i] + lines[count + i] * upward;
            float x = ray_x(c, across, upward), y = ray_y(c, across, upward);
            const int found = pixel_along(c, rays, &x, &y), pixel = max(found, 0), code = HAS_DEVIATION ? deviation[pixel] : 1;
            const float run = x * lines[2 * count + i] + y * lines[3 * count + i] + lines[4 * count + i];
            const float rise = x * up_x + y * up_y + up_z, given = depth[pixel];

            // Where the floor itself could not be measured, the robot is as blind as below the view.
            const float floor_w = rise < 0.0f ? -rise * per_height : 0.0f;
            const bool is_shared = (x - c.baseline_x * floor_w >= c.margin_x) & (y - c.baseline_y * floor_w >= c.margin_y);
            const bool is_in_range = floor_w * c.nearest < 0.9f;
            const bool is_border = (code == UNUSABLE) & (upward < BORDER);
            const bool is_in_view = (found >= 0) & (run > 0.0f) & (code != NEVER_SEEN) & !is_border;
            const bool is_measured = is_in_view & (code > 0) & (given > 0.0f) & (given < 1000.0f);
            const bool is_dazzled = !HAS_DEVIATION && saturated && saturated[pixel];
            const bool is_too_near = is_in_view & is_in_range & ((given == -INFINITY) | is_dazzled);

            const float z = is_measured ? given : c.nearest;
            const int range = within(1000.0f * z * run, 0.0f, 65535.0f), height = within(1000.0f * (above + z * rise), -32767.0f, 32767.0f);
            const float error = 1000.0f * magnitude(z * rise) * (z * (code * c.error_per_code) + c.relative_error);
            points[row * count + i] = range | (uint)height << 16;
            errors[row * count + i] = is_measured ? within(error, 0.0f, UNKNOWN - 1)
                                      : is_too_near ? TOO_NEAR
                                      : (is_in_view & is_in_range & is_shared) ? UNKNOWN : BLIND;
        }
    }
    PROVE;
}
