// Drops matches that too few of their neighbours share.
//
// `limits` are how many of 5x5 taps must agree, the point included, and within how many pixels.
// A work-item takes LANES grid points.
kernel void despeckle(global const short *restrict checked, global short *restrict kept, int8 geometry, int2 limits) {
    Geometry g = unpack(geometry);
    int x = LANES * get_global_id(0), y = get_global_id(1);
    if (x >= g.width || y >= g.height) return;
    checked += at(g, x, y);
    Lanes own = load(checked), support = ALL(0);
    UNROLLED for (int tap = 0; tap < 25; tap++) {
        support += when(apart(load(checked + tap_offset(g, tap, SPACING)), own) <= ALL(limits.y), ALL(1));
    }
    store_row(kept, g, x, y, own >= ALL(0) && support < ALL(limits.x) ? ALL(rejected(SPECKLE)) : own, VOID);
}
