// Follows the ground outwards along each profile, and so tells it from what stands on it and from
// what lies below it. src/depth/floor/reference/walk.rs gives the reasons.
//
// The ground's height, and whatever is compared with it, is in 256ths of a millimetre. A slope is in
// 256ths too, up to 200, and the camera is at most 10 m high, so no product overflows.

// A mark is a range over a height, so that the least is the nearest. `max` changes no height, but
// keeps the compiler from a funnel shift, which Oclgrind lacks.
INLINE uint mark_of(int range, int height) { return (uint)range << 16 | (max(height, -32767) & 0xffff); }

// The ground's height where it comes into view.
INLINE int first_height(uint first, uint later, int slope, int rocking, int step) {
    const int run = range_of(later) - range_of(first), height = height_of(first), rise = height_of(later) - height;
    if (run <= 0 || run > 8 * MAX_RUN || 170 * (int)abs(rise) > slope * run) return 0;
    const int reach = rise * range_of(first) / run, unsure = 384 * (int)abs(rise) > rocking * run ? rocking : 0;
    const int slack = max(step / 2, range_of(first) / UNEVEN) + (unsure * range_of(first) >> 8);
    return height >= min(reach, 0) - slack && height <= max(reach, 0) + slack ? height : 0;
}

// A GPU does not wait for an atomic, and a CPU is slow at one.
INLINE void keep_nearest(local uint *nearest, uint mark) {
    if (ON_CPU) *nearest = min(*nearest, mark);
    else atomic_min(nearest, mark);
}

// A work-item walks a bearing. Its steps cannot overlap, so their length is the kernel's time: on a
// GPU they choose between values, and branch only for what is rare. Groups are small for that reason.
kernel GROUP_OF(WALKERS) void walk_profiles(global const uint *restrict points, global const uchar *restrict errors,
                                            Limits limits, global Survey *restrict survey, PROOF) {
    SHARED uint marks[SLICES][WALKERS];
    const int lane = get_local_id(0), bearing = group_id(0) * WALKERS + lane, count = limits.count, step = limits.step;
    if (bearing < count) {
        points += bearing, errors += bearing;
        for (int slice = 0; slice < SLICES; slice++) marks[slice][lane] = NO_MARK;
        const int camera = (int)(1000.0f * survey->levels[0].height);
        const int rocking = survey->levels[0].support ? 0 : ROCKING, slope = limits.slope + rocking;
        const int range_per_error = CLEAR_MARGIN * 256 / max(camera, 16);

        // The walk goes from the first sample that has a depth to the last.
        int start = 0, end = 0, measured = 0, unknown = 0, too_near = 0, leading = 0;
        _Pragma("unroll 16") for (int row = 0; row < limits.samples; row++) {
            const int error = errors[row * count], height = height_of(points[row * count]);
            measured += error < UNKNOWN;
            unknown += (error == UNKNOWN) | (error == TOO_NEAR);
            too_near += (error == TOO_NEAR) & (height < limits.clearance);
            start += !measured;
            leading = measured ? leading : unknown;
            end = error < UNKNOWN ? row + 1 : end;
        }
        int first = 0, ground = 0, ground_range = 0, gap = max(leading - limits.samples / RAGGED, 0);
        if (measured) {
            int later = min(start + (rocking ? 3 : 1) * LOOK_AHEAD, end - 1);
            while (errors[later * count] >= UNKNOWN) later--;
            const int range = range_of(points[start * count]), height = height_of(points[start * count]);
            ground = 256 * first_height(points[start * count], points[later * count], slope, rocking, step);
            first = height < camera ? min(range * camera / (camera - height), 65535) : 65535;
            ground_range = ground == 0 && height < 0 ? first : range;
        }

        int clear = 0, gained = 0, above = 0, below = 0, kerb_range = 0, kerb_height = 0, drop = -1, drop_height = 0, drop_gap = 0;
        uint kerb = NO_MARK;
        bool is_clear = camera > 0;
        // Each sample is loaded a turn ahead, which hides a GPU's latency.
        uint next_point = points[start * count];
        int next_error = errors[start * count];
        for (int row = start; row < end; row++) {
            const int error = next_error, range = range_of(next_point), height = height_of(next_point);
            const bool is_measured = error < UNKNOWN;
            next_point = points[(row + 1) * count], next_error = errors[(row + 1) * count];

            const int run = max(range - ground_range, 0), near_run = min(run, MAX_RUN), reach = slope * near_run;
            const int off = 256 * height - ground, least = 256 * max(step, SIGMAS * error), descent = DESCENT * reach >> 2;
            const int unseen = gap <= EDGE_SAMPLES ? descent : DESCENT * slope * min(run, UNSEEN_RUN) >> 2;
            const bool is_high = is_measured & (off + gained > least);
            const bool is_above = (is_measured & (camera == 0)) | (is_high & (off - reach > max(SHEER * step, 256 * error)));
            const bool is_below = is_measured & !is_above & (-off > least) & (-off - unseen > least >> 1);
            const bool is_ground = is_measured & !is_above & (-off - descent <= 256 * max(error, step >> 3));

            if (is_high && (kerb_range == 0) & (gained < ON_RAMP * step) & (off - reach > TOO_STEEP * step) & (off < KERB * step) &
                (range < limits.max_range)) {
                kerb_range = range, kerb_height = height;
            }
            if (!ON_CPU || is_above) {
                const int over = height - ((ground_range > range + MAX_RUN ? clamp(ground, 0, slope * range) : ground) >> 8);
                const bool counts = is_above & (8 * (int)abs(range - above) < range) & (range < limits.max_range) & (over < limits.clearance);
                keep_nearest(&marks[clamp(over * limits.slice_scale >> 16, 0, SLICES - 1)][lane], counts ? mark_of(above, height) : NO_MARK);
            }
            above = is_above ? range : 0;
            below = is_ground ? 0 : below + is_below;
            if ((below == DROP_SAMPLES) & (drop < 0)) drop = ground_range, drop_height = ground >> 8, drop_gap = gap, is_clear = false;

            if (!ON_CPU || is_ground) {
                const int change = clamp(off, -descent, reach);
                const int regained = clamp(gained + change - (gained * near_run >> FADING), 0, 2 * ON_RAMP * step);
                const int surely = range - (min(error * range_per_error >> 6, 1024) * range >> 10);
                is_clear &= !is_ground | (((gap <= SMALL_GAP) | (gap * range <= limits.max_gap)) & (error <= step));
                clear = (is_ground & is_clear) ? max(clear, surely) : clear;
                gained = is_ground ? regained : gained;
                ground += is_ground ? change : 0;
                ground_range += is_ground ? run : 0;
            }
            gap = is_ground ? 0 : gap + (!is_measured | is_above | is_below);

            if (!ON_CPU || kerb_range) {
                const bool is_ramp = ground - 256 * kerb_height > STILL_RISING * step, is_level = ground_range > kerb_range + LEVELLING;
                kerb = ((kerb_range > 0) & is_level & !is_ramp) ? min(kerb, mark_of(kerb_range, kerb_height)) : kerb;
                kerb_range = (is_level | is_ramp) ? 0 : kerb_range;
            }
        }
        if (kerb_range && gap + limits.samples - end > 1) kerb = min(kerb, mark_of(kerb_range, kerb_height));
        keep_nearest(&marks[0][lane], kerb);
        drop = drop < 0 ? 0 : max(drop - (drop_gap > EDGE_SAMPLES ? (drop >> 4) * (drop >> 4) / camera : 0), 1);

        global Walk *walk = survey->walks + bearing;
        walk->first = first, walk->clear = clear, walk->drop = drop, walk->drop_height = drop_height;
        walk->measured = measured, walk->unknown = unknown, walk->too_near = too_near;
        for (int slice = 0; slice < SLICES; slice++) walk->marks[slice] = marks[slice][lane];
    }
    PROVE;
}
