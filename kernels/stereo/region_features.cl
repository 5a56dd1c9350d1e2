// Looks for the faults that mislead every pixel of a region alike, which no local check can find:
// a surface outside the range, a repeating pattern, and nothing to match.
//
// A region is REGION x REGION grid points, of which SAMPLES are matched again without smoothing.
// Costs are summed over those samples, 0..32 * SAMPLES.

#define MAX_RANGE (1 << INDEX_BITS)

// The summed costs of LANES indices from `first` downwards, which is rightwards in the image.
// A sample is its descriptor, its right column at index 0, and that column's place in `right`.
INLINE shorts sum_samples(global const uint *right, Geometry g, local const int4 *samples, int first, const bool all_in_view) {
    right -= first;
    ints sum = 0;
    // On a CPU the counts stay in the four bytes of a word, which hold those of 16 samples.
    for (int batch = 0; batch < SAMPLES; batch += 16) {
        ints counts = 0;
        _Pragma("unroll 8") for (int i = batch; i < batch + 16; i++) {
            int4 sample = samples[i];
            ints column = sample.y - first + LANE;
            ints differing = load_ints((global const int *)right + (uint)sample.z) ^ sample.x;
#if LANES == 16
            ints costs = (ints)(count_byte_bits(differing.lo), count_byte_bits(differing.hi));
            const int chance = CHANCE_COST / 2 * 0x0101 + CHANCE_COST % 2;
#else
            const int costs = popcount(differing), chance = CHANCE_COST;
#endif
            counts += all_in_view ? costs : column >= 0 && column < g.right_width ? costs : (ints)(chance);
        }
#if LANES == 16
        counts = (counts & 0x00ff00ff) + (counts >> 8 & 0x00ff00ff);
        counts += counts >> 16;
#endif
        sum += counts & 0xffff;
    }
    return narrow(sum);
}

// The same, with no test of each sample where their least and greatest column stay in view.
INLINE shorts summed_costs(global const uint *right, Geometry g, local const int4 *samples, int2 columns, int first) {
    if (columns.x >= first && columns.y - first + LANES <= g.right_width) return sum_samples(right, g, samples, first, true);
    return sum_samples(right, g, samples, first, false);
}

// A group of any size takes a region.
kernel void region_features(global const uint2 *restrict left, global const uint *restrict right,
                            global const short *restrict guide, global const short *restrict kept,
                            global const short *restrict dense, global RegionFeatures *restrict features,
                            Geometry g, PROOF) {
    SHARED int4 at_start[SAMPLES], at_match[SAMPLES];
    SHARED short around[2 * MAX_RANGE];
    SHARED int holes, uneven, repeat, nearest, least[2], total[2];  // nearer, further
    int item = get_local_id(0), items = get_local_size(0);

    if (item == 0) holes = uneven = repeat = nearest = total[0] = total[1] = 0, least[0] = least[1] = 32 * SAMPLES;
    barrier(CLK_LOCAL_MEM_FENCE);
    int own_holes = 0, own_uneven = 0, own_nearest = 0;
    for (int sample = item; sample < SAMPLES; sample += items) {
        int x = min((int)group_id(0) * REGION + sample * 7 % REGION, g.width - 1);
        int y = min((int)group_id(1) * REGION + sample * REGION / SAMPLES, g.height - 1);
        int column = seen_at(g, x, 0), index = max((int)dense[at(g, x, y)], 0);
        int4 start = make_int4(left[at(g, x, y)].x, column, right_at(g, column, y), 0);
        at_start[sample] = start;
        at_match[sample] = make_int4(start.x, start.y - index, start.z - index, 0);
        own_nearest = max(own_nearest, index);
        own_holes += kept[at(g, x, y)] < 0 && kept[at(g, x, y)] != rejected(MASKED);
        global const short *greys = guide + at(g, 0, y);
        own_uneven += abs(greys[max(x - 1, 0)] + greys[min(x + 1, g.width - 1)] - 2 * greys[x]) > STRIDE;
    }
    // Inside the loop, these would keep a CPU from overlapping its loads.
    if (own_holes) atomic_add(&holes, own_holes);
    if (own_uneven) atomic_add(&uneven, own_uneven);
    if (own_nearest) atomic_max(&nearest, own_nearest);
    barrier(CLK_LOCAL_MEM_FENCE);

    int left_x = group_id(0) * REGION;
    int2 start_columns = make_int2(seen_at(g, left_x, 0), seen_at(g, left_x + REGION - 1, 0));
    int2 match_columns = start_columns - make_int2(nearest, 0);

    // around[range + k] is the cost with every sample k columns to the right of its own match.
    for (int i = LANES * item; i < 2 * g.range; i += LANES * items) {
        LANES_AT(local, short, around + i) = summed_costs(right, g, at_match, match_columns, g.range - i);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    local const short *centre = around + g.range;
    int best = min(centre[0], min(centre[-1], centre[1])), reach = max((g.range + 15) & ~15, NEARER_REACH / STEP);
    for (int i = LANES * item; i < reach + FURTHER_REACH / STEP && best > SURE_COST; i += LANES * items) {
        shorts costs = summed_costs(right, g, at_start, start_columns, reach - 1 - i + (i < reach ? g.range : 0));
        atomic_min(least + (i >= reach), least_lane(costs));
        atomic_add(total + (i >= reach), sum_of_lanes(costs));
    }

    // A repeat is a shift where the cost has fallen again from its height at half that shift.
    int deepest = 0;
    for (int k = item - g.range; k < g.range; k += items) {
        int height = centre[k / 2], fall = height - centre[k];
        if (abs(k) >= 3 && 2 * fall > LEAST_RELIEF) deepest = max(deepest, 256 * fall / max(height - best, LEAST_RELIEF));
    }
    if (deepest > 0) atomic_max(&repeat, deepest);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item == 0) {
        int surroundings = 0;
        for (int k = -8; k < 8; k++) surroundings += centre[k];
        // The least of many costs is always low. It counts only for as much as it stands out of them.
        int nearer = min(best, total[0] / reach - CHANCE_DIP) - least[0];
        int further = min(best, total[1] / (FURTHER_REACH / STEP) - CHANCE_DIP) - least[1];
        RegionFeatures own = {0};
        own.nearer = convert_uchar_sat(4 * nearer);
        own.further = convert_uchar_sat(4 * further);
        own.holes = convert_uchar_sat(8 * holes - 64);
        own.weakness = convert_uchar_sat(256 - (surroundings - 16 * best) / 6);
        own.blankness = convert_uchar_sat(256 - 64 * uneven);
        own.repetition = convert_uchar_sat(repeat);
        features[group_id(1) * ((g.width + REGION - 1) / REGION) + group_id(0)] = own;
    }
    PROVE;
}
