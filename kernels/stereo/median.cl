// An edge-aware median of 5x5 taps, each weighted by its likeness in grey (0..1024).
//
// It bisects between the lowest and the highest tap, which on most of a surface are a step apart.
// Points without an index neither vote nor gain one, and a sturdy match stands however thin its
// object is. A work-item takes LANES grid points.
kernel void median(global const short *restrict indices, global const short *restrict guide,
                   global const short *restrict kept, global const short *restrict evidence,
                   global short *restrict smooth, int8 geometry, int spacing, int reach) {
    Geometry g = unpack(geometry);
    int x = LANES * get_global_id(0), y = get_global_id(1);
    if (x >= g.width || y >= g.height) return;
    indices += at(g, x, y);
    guide += at(g, x, y);

    Lanes own = load(indices), grey = load(guide);
    Lanes margin = when(load(kept + at(g, x, y)) >= ALL(0), load(evidence + at(g, x, y)) >> 9);
    if (!any_lane(margin < ALL(STURDY_MARGIN))) {
        store_row(smooth, g, x, y, own, VOID);
        return;
    }

    Lanes taps[25], weights[25], total = ALL(0), low = own, high = own;
    UNROLLED for (int tap = 0; tap < 25; tap++) {
        int offset = tap_offset(g, tap, spacing);
        Lanes index = load(indices + offset);
        weights[tap] = when(index >= ALL(0), likeness(grey, load(guide + offset), reach) >> 2);
        taps[tap] = weights[tap] > ALL(0) ? index : own;
        total += weights[tap];
        low = min(low, taps[tap]);
        high = max(high, taps[tap]);
    }
    low = margin >= ALL(STURDY_MARGIN) ? own : low;
    high = margin >= ALL(STURDY_MARGIN) || own < ALL(0) ? low : high;
    while (any_lane(low < high)) {
        Lanes pivot = (low + high) >> 1, reached = ALL(0);
        UNROLLED for (int tap = 0; tap < 25; tap++) reached += when(taps[tap] <= pivot, weights[tap]);
        high = reached >= total - reached ? pivot : high;
        low = reached >= total - reached ? low : min(pivot + ALL(1), high);
    }
    store_row(smooth, g, x, y, low, VOID);
}
