// Looks for the faults that mislead every pixel of a region alike, which no local check can find:
// a surface outside the range, a repeating pattern, and nothing to match.
//
// A region is REGION x REGION grid points, of which SAMPLES are matched again without smoothing.
// Costs are summed over those samples, 0..32 * SAMPLES.

#define MAX_RANGE (1 << INDEX_BITS)

// Each is from 0 to 255.
typedef struct __attribute__((aligned(8))) {
    uchar nearer, further;  // how much better the region matches outside the range
    uchar holes;            // its share of them
    uchar weakness;         // how little its matches stand out from the disparities around them
    uchar blankness;        // how nearly its grey is one smooth ramp
    uchar repetition;       // how clearly its matches repeat at another disparity
    ushort padding;
} RegionFeatures;

// For the mean features of the 3x3 regions around one, and of the 5x5.
typedef struct {
    int inner_out_of_range, inner_holes, inner_weakness, outer_out_of_range, outer_holes, outer_weakness;
} RegionWeights;

// A region's share of the confidence, and the status that would explain a low one.
typedef struct { int log_odds, cause; } RegionScore;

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
            counts += all_in_view ? costs : column >= 0 && column < g.image_width ? costs : (ints)(chance);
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
    if (columns.x >= first && columns.y - first + LANES <= g.image_width) return sum_samples(right, g, samples, first, true);
    return sum_samples(right, g, samples, first, false);
}

// A group of any size takes a region.
kernel void region_features(global const uint2 *restrict left, global const uint *restrict right,
                            global const short *restrict guide, global const short *restrict kept,
                            global const short *restrict smooth, global RegionFeatures *restrict features,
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
        int column = seen_at(g, x, 0), index = max((int)smooth[at(g, x, y)], 0);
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
    int best = min(centre[0], min(centre[-1], centre[1])), reach = max(g.range, NEARER_REACH);
    for (int i = LANES * item; i < reach + FURTHER_REACH && best > SURE_COST; i += LANES * items) {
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
        int further = min(best, total[1] / FURTHER_REACH - CHANCE_DIP) - least[1];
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

typedef struct { int nearer, further, holes, weakness, blankness, repetition; } MeanFeatures;

INLINE MeanFeatures mean_features(global const RegionFeatures *features, int2 regions, int x, int y, const int radius) {
    MeanFeatures sum = {0};
    UNROLLED for (int dy = -radius; dy <= ROLLED(radius); dy++) {
        UNROLLED for (int dx = -radius; dx <= radius; dx++) {
            // A pointer, since Mesa 22.3 gives wrong fields in a copy of this struct.
            global const RegionFeatures *own =
                features + clamp(y + dy, 0, regions.y - 1) * regions.x + clamp(x + dx, 0, regions.x - 1);
            sum.nearer += own->nearer, sum.further += own->further, sum.holes += own->holes;
            sum.weakness += own->weakness, sum.blankness += own->blankness, sum.repetition += own->repetition;
        }
    }
    const int n = (2 * radius + 1) * (2 * radius + 1);
    return LITERAL(MeanFeatures){sum.nearer / n, sum.further / n, sum.holes / n,
                                 sum.weakness / n, sum.blankness / n, sum.repetition / n};
}

// One work-item a region.
kernel void score_regions(global const RegionFeatures *restrict features, global RegionScore *restrict scores,
                          int2 regions, RegionWeights weights, PROOF) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < regions.x && y < regions.y) {
        MeanFeatures inner = mean_features(features, regions, x, y, 1), outer = mean_features(features, regions, x, y, 2);
        int out_of_range = max(inner.nearer, inner.further);
        int log_odds = weights.inner_out_of_range * out_of_range + weights.inner_holes * inner.holes +
                       weights.inner_weakness * inner.weakness +
                       weights.outer_out_of_range * max(outer.nearer, outer.further) +
                       weights.outer_holes * outer.holes + weights.outer_weakness * outer.weakness;
        // A repeat or a bare ramp matches perfectly, and is right only by luck: they are ruled out.
        bool repeats = max(inner.repetition, (int)features[y * regions.x + x].repetition) >= CLEAR_REPEAT;
        bool blank = inner.blankness >= CLEAR_BLANK;
        int cause = out_of_range >= CLEAR_OUT_OF_RANGE ? (inner.nearer >= inner.further ? TOO_NEAR : TOO_FAR)
                    : blank ? TEXTURELESS : repeats ? AMBIGUOUS : MEASURED;
        int penalty = (repeats ? REPEAT_PENALTY : 0) + (blank ? BLANK_PENALTY : 0);
        scores[y * regions.x + x] = LITERAL(RegionScore){log_odds - penalty, cause};
    }
    PROVE;
}
