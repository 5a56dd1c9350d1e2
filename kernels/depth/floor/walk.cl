// Follows the ground outwards along each profile, and so tells it from what stands on it and from
// what lies below it. src/depth/floor/reference/walk.rs gives the reasons.
//
// The ground's height, and whatever is compared with it, is in 256ths of a millimetre. A slope is in
// 256ths too, up to 200, and the camera is at most 10 m high, so no product overflows.

// A mark is a range over a height, so that the least is the nearest.
INLINE uint mark_of(int range, int height) { return (uint)range << 16 | height & 0xffff; }

// The ground's height where it comes into view.
INLINE int first_height(uint first, uint later, int slope, int rocking, int step) {
    const int run = range_of(later) - range_of(first), height = height_of(first), rise = height_of(later) - height;
    if (run <= 0 || run > 8 * MAX_RUN || 170 * (int)abs(rise) > slope * run) return 0;
    const int reach = rise * range_of(first) / run, unsure = 384 * (int)abs(rise) > rocking * run ? rocking : 0;
    const int slack = max(step / 2, range_of(first) / UNEVEN) + (unsure * range_of(first) >> 8);
    return height >= min(reach, 0) - slack && height <= max(reach, 0) + slack ? height : 0;
}

// A work-item walks a bearing. Groups are small, since the walks branch apart.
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
        int first = 0, clear = 0, drop = 0, drop_height = 0, measured = 0, unknown = 0, too_near = 0;
        int ground = 0, ground_range = 0, gained = 0, gap = 0, below = 0, above = 0, kerb_range = 0, kerb_height = 0;
        bool is_clear = camera > 0;

        // Each sample is loaded a turn ahead, which hides a GPU's latency.
        uint next_point = points[0];
        int next_error = errors[0];
        for (int row = 0; row < limits.samples; row++) {
            const uint point = next_point;
            const int error = next_error, range = range_of(point), height = height_of(point), last_above = above;
            next_point = points[(row + 1) * count], next_error = errors[(row + 1) * count];
            above = 0;
            if (error >= UNKNOWN) {
                gap += error != BLIND || measured;
                unknown += error != BLIND;
                too_near += error == TOO_NEAR && height < limits.clearance;
                continue;
            }
            if (measured++ == 0) {
                gap = max(gap - limits.samples / RAGGED, 0);
                int later = min(row + (rocking ? 3 : 1) * LOOK_AHEAD, limits.samples - 1);
                while (errors[later * count] >= UNKNOWN) later--;
                ground = 256 * first_height(point, points[later * count], slope, rocking, step);
                first = height < camera ? min(range * camera / (camera - height), 65535) : 65535;
                ground_range = ground == 0 && height < 0 ? first : range;
            }
            const int run = max(range - ground_range, 0), reach = slope * min(run, MAX_RUN), off = 256 * height - ground;
            const int least = 256 * max(step, SIGMAS * error), descent = DESCENT * reach / 4;
            const bool is_high = off + gained > least;

            if (kerb_range) {
                const bool is_ramp = ground - 256 * kerb_height > STILL_RISING * step;
                const bool is_level = ground_range > kerb_range + LEVELLING;
                if (is_level && !is_ramp) marks[0][lane] = min(marks[0][lane], mark_of(kerb_range, kerb_height));
                if (is_level || is_ramp) kerb_range = 0;
            }
            if (is_high && !kerb_range && gained < ON_RAMP * step && off - reach > TOO_STEEP * step &&
                off < KERB * step && range < limits.max_range) {
                kerb_range = range, kerb_height = height;
            }

            if (camera == 0 || (is_high && off - reach > max(SHEER * step, 256 * error))) {
                if (8 * (int)abs(range - last_above) < range && range < limits.max_range) {
                    const int over = height - (range < ground_range && ground ? ground / 256 * range / ground_range : ground / 256);
                    const int slice = clamp(over * limits.slice_scale >> 16, 0, SLICES - 1);
                    if (over < limits.clearance) marks[slice][lane] = min(marks[slice][lane], mark_of(last_above, height));
                }
                above = range, gap++;
            } else if (-off > least && -off - (gap <= EDGE_SAMPLES ? descent : DESCENT * slope * min(run, UNSEEN_RUN) / 4) > least / 2) {
                if (++below == DROP_SAMPLES && !drop) {
                    const int carried = gap > EDGE_SAMPLES ? (ground_range >> 4) * (ground_range >> 4) / camera : 0;
                    drop = max(ground_range - carried, 1), drop_height = ground / 256;
                }
                gap++;
            } else if (-off - descent <= 256 * max(error, step / 8)) {
                const int change = clamp(off, -descent, reach);
                ground += change;
                gained = clamp(gained + change - (gained * min(run, MAX_RUN) >> FADING), 0, 2 * ON_RAMP * step);
                ground_range += run;
                is_clear = is_clear && (gap <= SMALL_GAP || gap * range <= limits.max_gap) && !drop && error <= step;
                if (is_clear) clear = max(clear, range - (min(error * range_per_error >> 6, 1024) * range >> 10));
                gap = below = 0;
            }
        }
        if (kerb_range && gap > 1) marks[0][lane] = min(marks[0][lane], mark_of(kerb_range, kerb_height));

        global Walk *walk = survey->walks + bearing;
        walk->first = first, walk->clear = clear, walk->drop = drop, walk->drop_height = drop_height;
        walk->measured = measured, walk->unknown = unknown, walk->too_near = too_near;
        for (int slice = 0; slice < SLICES; slice++) walk->marks[slice] = marks[slice][lane];
    }
    PROVE;
}
