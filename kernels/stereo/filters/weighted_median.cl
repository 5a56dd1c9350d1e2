// An edge-aware median of 5x5 taps, each weighted by its likeness in grey (0..1024).
//
// It bisects between the lowest and the highest tap, which on most of a surface are a step apart.
// Points without an index neither count nor gain one, and a match with a large margin stays, however
// thin its object is. A work-item takes LANES grid points.

// A tap's index and weight. On a GPU they share a register, or a Mali would have too few.
#if LANES == 1
typedef int Tap;
#define tap_of(index, weight) ((index) * 65536 + (weight))
#define index_in(tap) ((tap) >> 16)
#define weight_in(tap) ((tap) & 65535)
INLINE shorts weight_up_to(const Tap taps[25], shorts pivot) {
    uint sum = 0;
    UNROLLED for (int tap = 0; tap < 25; tap++) sum += when(taps[tap] <= tap_of(pivot, 65535), taps[tap]);
    return weight_in(sum);
}
#else
typedef struct { shorts index, weight; } Tap;
#define tap_of(index, weight) (Tap){index, weight}
#define index_in(tap) (tap).index
#define weight_in(tap) (tap).weight
INLINE shorts weight_up_to(const Tap taps[25], shorts pivot) {
    shorts sum = ALL(0);
    UNROLLED for (int tap = 0; tap < 25; tap++) sum += when(taps[tap].index <= pivot, taps[tap].weight);
    return sum;
}
#endif

INLINE shorts median_at(global const short *indices, global const short *guide, shorts margin, Geometry g,
                        int spacing, int reach) {
    shorts own = load(indices), grey = load(guide);
    if (!any_lane(margin < ALL(STRONG_MARGIN))) return own;

    // Two short loops, since Mesa unrolls no long one, and the taps would then be in memory.
    Tap taps[25];
    UNROLLED for (int tap = 0; tap < 25; tap++) {
        int offset = tap_offset(g, tap, spacing);
        taps[tap] = tap_of(load(indices + offset), load(guide + offset));
    }
    shorts total = ALL(0), low = own, high = own;
    UNROLLED for (int tap = 0; tap < 25; tap++) {
        shorts index = index_in(taps[tap]), other_grey = weight_in(taps[tap]);
        shorts weight = when(index >= ALL(0), likeness(grey, other_grey, reach) >> 2);
        index = weight > ALL(0) ? index : own;
        taps[tap] = tap_of(index, weight);
        total += weight;
        low = min(low, index);
        high = max(high, index);
    }
    low = margin >= ALL(STRONG_MARGIN) ? own : low;
    high = margin >= ALL(STRONG_MARGIN) || own < ALL(0) ? low : high;
    while (any_lane(low < high)) {
        shorts pivot = (low + high) >> 1, reached = weight_up_to(taps, pivot);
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
