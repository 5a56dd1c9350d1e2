// ZNCC's verdict on each region, from the features of those around it.

// For the mean features of the 3x3 regions around one, and of the 5x5.
typedef struct {
    int inner_out_of_range, inner_holes, inner_weakness, outer_out_of_range, outer_holes, outer_weakness;
} RegionWeights;

// One work-item a region.
kernel void score_regions(global const RegionFeatures *restrict features, global RegionScore *restrict scores,
                          global int *restrict causes, int2 regions, RegionWeights weights, PROOF) {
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
        causes[y * regions.x + x] = cause;
    }
    PROVE;
}
