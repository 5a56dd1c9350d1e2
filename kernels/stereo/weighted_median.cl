// An edge-aware median of 5x5 taps, each weighted by its likeness in grey (0..1024).
//
// It bisects between the lowest and the highest tap, which on most of a surface are a step apart.
// Points without an index neither count nor gain one, and a match with a large margin stays, however
// thin its object is. A work-item takes LANES grid points.

INLINE shorts median_at(global const short *indices, global const short *guide, shorts margin, Geometry g,
                        int spacing, int reach) {
    shorts own = load(indices), grey = load(guide);
    if (!any_lane(margin < ALL(STRONG_MARGIN))) return own;

    shorts taps[25], weights[25], total = ALL(0), low = own, high = own;
    // Several short loops, since Mesa unrolls no long one, and the arrays would then be in memory.
    UNROLLED for (int tap = 0; tap < 25; tap++) taps[tap] = load(indices + tap_offset(g, tap, spacing));
    UNROLLED for (int tap = 0; tap < 25; tap++) weights[tap] = load(guide + tap_offset(g, tap, spacing));
    UNROLLED for (int tap = 0; tap < 25; tap++) {
        weights[tap] = when(taps[tap] >= ALL(0), likeness(grey, weights[tap], reach) >> 2);
        taps[tap] = weights[tap] > ALL(0) ? taps[tap] : own;
        total += weights[tap];
        low = min(low, taps[tap]);
        high = max(high, taps[tap]);
    }
    low = margin >= ALL(STRONG_MARGIN) ? own : low;
    high = margin >= ALL(STRONG_MARGIN) || own < ALL(0) ? low : high;
    while (any_lane(low < high)) {
        shorts pivot = (low + high) >> 1, reached = ALL(0);
        UNROLLED for (int tap = 0; tap < 25; tap++) reached += when(taps[tap] <= pivot, weights[tap]);
        high = reached >= total - reached ? pivot : high;
        low = reached >= total - reached ? low : min(pivot + ALL(1), high);
    }
    return low;
}

kernel void weighted_median(global const short *restrict indices, global const short *restrict guide,
                            global const short *restrict kept, global const short *restrict evidence,
                            global short *restrict smooth, Geometry g, int spacing, int reach, PROOF) {
    FOR_PIXELS(g.width, g.height) {
        int here = at(g, x, y);
        shorts margin = when(load(kept + here) >= ALL(0), load(evidence + here) >> 9);
        store_row(smooth, g, x, y, median_at(indices + here, guide + here, margin, g, spacing, reach), VOID);
    }
    PROVE;
}
