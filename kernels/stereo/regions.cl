// Looks for the faults that fool every pixel of a region alike, so that no neighbour objects:
// a surface outside the range, a repeating pattern, and nothing to match.
//
// A region is REGION x REGION grid points, of which SAMPLES are matched again without smoothing.
// Costs are summed over those samples, 0..32 * SAMPLES.

#define MAX_RANGE (1 << INDEX_BITS)

// The summed costs of LANES indices from `first` downwards, which is rightwards in the image.
// `columns` has each sample's right column at index 0.
INLINE Lanes summed_costs(global const uint *right, Geometry g, local const uint *own, local const int *rows,
                          local const int *columns, int first) {
    Wide sum = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        int column = columns[sample] - first;
        global const int *seen = (global const int *)right + rows[sample] + column;
#if LANES == 16
        Wide lane_columns = column + widen(LANE_NUMBERS), differing = *(global const UnalignedWide *)seen ^ (int)own[sample];
        Wide costs = (Wide)(count_word_bits(differing.lo), count_word_bits(differing.hi));
        sum += column >= 0 && column + LANES <= g.image_width ? costs
               : lane_columns >= 0 && lane_columns < g.image_width ? costs : (Wide)(CHANCE_COST);
#else
        int cost = popcount(*seen ^ own[sample]);
        sum += in_view(g, column) ? cost : CHANCE_COST;
#endif
    }
    return narrow(sum);
}

// A group of any size takes a region, and gives it a byte for each of: how much better it matches
// nearer than the range; the same for further; its share of holes; how little its matches stand
// out from their surroundings; and how clearly they repeat at another disparity.
kernel void probe_regions(global const uint2 *restrict left, global const uint *restrict right,
                          global const short *restrict kept, global const short *restrict smooth,
                          global uchar8 *restrict symptoms, int8 geometry) {
    local uint own[SAMPLES];
    local int rows[SAMPLES], columns[SAMPLES], matched[SAMPLES];
    local short around[2 * MAX_RANGE];
    local int holes, nearer, further, repeat;
    Geometry g = unpack(geometry);
    int item = get_local_id(0), items = get_local_size(0);

    if (item == 0) holes = repeat = 0, nearer = further = 32 * SAMPLES;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int sample = item; sample < SAMPLES; sample += items) {
        int x = min((int)get_group_id(0) * REGION + sample * 7 % REGION, g.width - 1);
        int y = min((int)get_group_id(1) * REGION + sample * REGION / SAMPLES, g.height - 1);
        own[sample] = left[at(g, x, y)].x;
        rows[sample] = right_at(g, 0, y);
        columns[sample] = seen_at(g, x, 0);
        matched[sample] = seen_at(g, x, max((int)smooth[at(g, x, y)], 0));
        if (kept[at(g, x, y)] < 0 && kept[at(g, x, y)] != rejected(MASKED)) atomic_inc(&holes);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // around[range + k] is the cost with every sample k columns to the right of its own match.
    int reach = max(g.range, NEARER_REACH);
    for (int i = LANES * item; i < 2 * g.range + reach + FURTHER_REACH; i += LANES * items) {
        int beyond = i - 2 * g.range;
        int first = beyond < 0 ? g.range - i : beyond < reach ? g.range + reach - 1 - beyond : reach - 1 - beyond;
        Lanes costs = summed_costs(right, g, own, rows, beyond < 0 ? matched : columns, first);
        if (beyond < 0) store_local(around + i, costs);
        else atomic_min(beyond < reach ? &nearer : &further, least_lane(costs));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // A repeat is a shift where the cost has fallen again from its height at half that shift.
    local const short *centre = around + g.range;
    int best = min(centre[0], min(centre[-1], centre[1])), deepest = 0;
    for (int k = item - g.range; k < g.range; k += items) {
        int height = centre[k / 2], fall = height - centre[k];
        if (abs(k) >= 3 && 2 * fall > LEAST_RELIEF) deepest = max(deepest, 256 * fall / max(height - best, LEAST_RELIEF));
    }
    if (deepest > 0) atomic_max(&repeat, deepest);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item > 0) return;
    int surroundings = 0;
    for (int k = -8; k < 8; k++) surroundings += centre[k];
    int8 found = (int8)(4 * (best - nearer), 4 * (best - further), 8 * holes - 64, 256 - (surroundings - 16 * best) / 6,
                        4 * (repeat - 176), 0, 0, 0);
    symptoms[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = convert_uchar8_sat(found);
}

// Weighs the symptoms of the 3x3 and the 5x5 regions around each one. A verdict is its share of
// the confidence score, above four bits for the likely cause of a low one. One work-item a region.
kernel void judge_regions(global const uchar8 *restrict symptoms, global int *restrict verdicts, int2 regions, int8 weights) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= regions.x || y >= regions.y) return;
    int8 inner = 0, outer = 0;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int8 found = convert_int8(symptoms[clamp(y + dy, 0, regions.y - 1) * regions.x + clamp(x + dx, 0, regions.x - 1)]);
            outer += found;
            if (abs(dx) < 2 && abs(dy) < 2) inner += found;
        }
    }
    inner /= 9;
    outer /= 25;
    int8 own = convert_int8(symptoms[y * regions.x + x]);
    int8 terms = weights * (int8)(max(inner.s0, inner.s1), inner.s2, inner.s3, own.s4, max(outer.s0, outer.s1), outer.s2, outer.s3, inner.s4);
    int4 halves = terms.lo + terms.hi;
    int cause = max(inner.s0, inner.s1) >= CLEAR_SYMPTOM ? (inner.s0 >= inner.s1 ? TOO_NEAR : TOO_FAR)
                : max(own.s4, inner.s4) >= CLEAR_SYMPTOM ? AMBIGUOUS : MEASURED;
    verdicts[y * regions.x + x] = (halves.x + halves.y + halves.z + halves.w) * 16 + cause;
}
