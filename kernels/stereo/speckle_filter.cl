// Drops matches that too few of their neighbours share.
//
// `min_support` of the 5x5 taps, the point included, must agree within `range` pixels.
// A work-item takes LANES grid points.
kernel void speckle_filter(global const short *restrict checked, global short *restrict kept, Geometry g,
                           int min_support, int range, PROOF) {
    FOR_PIXELS(g.width, g.height) {
        checked += at(g, x, y);
        shorts own = load(checked), lowest = own - ALL(range), support = ALL(0);
        UNROLLED for (int tap = 0; tap < 25; tap++) {
            support += when(from_zero_to(2 * range, load(checked + tap_offset(g, tap, SPACING)) - lowest), ALL(1));
        }
        store_row(kept, g, x, y, own >= ALL(0) && support < ALL(min_support) ? ALL(rejected(SPECKLE)) : own, VOID);
    }
    PROVE;
}
