// The mean features of the regions within `radius` of one. The edge region repeats.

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
