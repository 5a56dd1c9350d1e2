// What the window filters share. LANES is 16 on a CPU, and values fit 16 bits unless they are `ints`.

#if LANES == 16
typedef short16 shorts;
#define ALL(value) ((shorts)((short)(value)))
#define widen convert_int16
#define narrow convert_short16
#define from_zero_to(most, value) (as_ushort16(value) <= (ushort16)(most))
// PoCL takes `abs` apart lane by lane.
INLINE shorts apart(shorts a, shorts b) { return max(a - b, -(a - b)); }
INLINE int least_lane(shorts v) {
    short8 eight = min(v.lo, v.hi);
    short4 four = min(eight.lo, eight.hi);
    return min(min(four.x, four.y), min(four.z, four.w));
}
INLINE int sum_of_lanes(shorts v) {
    int8 eight = convert_int8(v.lo) + convert_int8(v.hi);
    int4 four = eight.lo + eight.hi;
    return four.x + four.y + four.z + four.w;
}
#else
typedef int shorts;  // a GPU has no narrower register
#define ALL(value) ((int)(value))
#define widen(value) (value)
#define narrow(value) (value)
#define apart(a, b) ((int)abs((a) - (b)))
#define from_zero_to(most, value) ((uint)(value) <= (most))
#define least_lane(value) (value)
#define sum_of_lanes(value) (value)
#endif

#define load(pointer) ((shorts)LANES_AT(global const, short, pointer))
#define load_ints(pointer) LANES_AT(global const, int, pointer)
#define store_ints(pointer, value) (LANES_AT(global, int, pointer) = (value))
#define when(condition, value) ((condition) ? (value) : ALL(0))

// Stores the lanes that lie on the grid, and `outside` in the others.
INLINE void store_row(global short *plane, Geometry g, int x, int y, shorts value, int outside) {
    LANES_AT(global, short, plane + at(g, x, y)) = ALL(x) + narrow(LANE) < ALL(g.width) ? value : ALL(outside);
}

// How much a neighbour counts: (reach - difference in grey) squared, and 0 past `reach`.
INLINE shorts likeness(shorts grey, shorts other, int reach) {
    shorts slack = max(ALL(reach) - apart(grey, other), ALL(0));
    return slack * slack;
}

// The offset in a plane of tap 0..24 of a 5x5 window.
INLINE int tap_offset(Geometry g, int tap, int spacing) {
    return ((tap / 5 - 2) * g.pitch + tap % 5 - 2) * spacing;
}
