// What a region's features rule out, whatever the network makes of them. Each bar of a fence looks
// like a sure pole, and a surface outside the range has chance matches inside it.
//
// `log_odds` gets what the scores lose. One work-item a region.
kernel void doubt_regions(global const RegionFeatures *restrict features, global RegionScore *restrict scores,
                          int2 regions, PROOF) {
    int x = get_global_id(0), y = get_global_id(1), here = y * regions.x + x;
    if (x < regions.x && y < regions.y) {
        MeanFeatures mean = mean_features(features, regions, x, y, 1);
        bool repeats = features[here].repetition >= CLEAR_REPEAT;
        bool is_fence = repeats || (mean.repetition >= FENCE_REPEAT && mean.holes >= FENCE_HOLES);
        int doubt = (is_fence ? REPEAT_DOUBT : 0) + (mean.nearer >= CLEAR_OUT_OF_RANGE ? NEAR_DOUBT : 0);
        scores[here] = LITERAL(RegionScore){-doubt, repeats ? AMBIGUOUS : MEASURED};
    }
    PROVE;
}
