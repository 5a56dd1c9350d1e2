// One source for window filters on every device: a work-item takes LANES neighbours of a row,
// 16 as explicit vectors on a CPU and 1 on a GPU.
//
// Values fit 16 bits, or 32 in a Wide. A true comparison is -1 in a vector and 1 in a scalar, so
// comparisons are used only to choose, through `?:` and `when`.

#if LANES == 16
typedef short16 Lanes;
typedef int16 Wide;
#define ALL(value) ((Lanes)((short)(value)))
#define LANE_NUMBERS ((Lanes)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define widen convert_int16
#define narrow convert_short16
#define load(pointer) UNALIGNED(global const, Lanes, pointer)
#define load_wide(pointer) UNALIGNED(global const, Wide, pointer)
#define store(pointer, value) (UNALIGNED(global, Lanes, pointer) = (value))
#define store_wide(pointer, value) (UNALIGNED(global, Wide, pointer) = (value))
#define store_local(pointer, value) (UNALIGNED(local, Lanes, pointer) = (value))
#define from_zero_to(most, value) (as_ushort16(value) <= (ushort16)(most))
#define quotients(a, b) convert_int16((convert_float16(a) + 0.5f) / convert_float16(b))
// PoCL takes `abs` and `any` apart lane by lane.
INLINE Lanes apart(Lanes a, Lanes b) { return max(a - b, -(a - b)); }
INLINE bool any_lane(Lanes condition) {
    long4 quarters = as_long4(condition);
    long2 halves = quarters.lo | quarters.hi;
    return halves.x | halves.y;
}
INLINE int least_lane(Lanes v) {
    short8 eight = min(v.lo, v.hi);
    short4 four = min(eight.lo, eight.hi);
    return min(min(four.x, four.y), min(four.z, four.w));
}
INLINE int sum_of_lanes(Lanes v) {
    int8 eight = convert_int8(v.lo) + convert_int8(v.hi);
    int4 four = eight.lo + eight.hi;
    return four.x + four.y + four.z + four.w;
}
#else
typedef int Lanes;
typedef int Wide;
#define ALL(value) ((int)(value))
#define LANE_NUMBERS 0
#define widen(value) (value)
#define narrow(value) (value)
#define apart(a, b) ((int)abs((a) - (b)))
#define from_zero_to(most, value) ((uint)(value) <= (most))
#define quotients quotient
#define any_lane(condition) (condition)
#define least_lane(value) (value)
#define sum_of_lanes(value) (value)
#define store_local store
#define load(pointer) ((int)*(pointer))
#define load_wide load
#define store(pointer, value) (*(pointer) = (value))
#define store_wide(pointer, value) (*(pointer) = (value))
#endif

#define when(condition, value) ((condition) ? (value) : ALL(0))

// a / b for 0 <= a < 2^19 and b > 0. No device divides integers quickly, and the half keeps a float's
// quotient further from a whole number than OpenCL lets it err.
INLINE int quotient(int a, int b) { return (a + 0.5f) / b; }

// Stores the lanes that lie on the grid, and `outside` in the others.
INLINE void store_row(global short *plane, Geometry g, int x, int y, Lanes value, int outside) {
    store(plane + at(g, x, y), ALL(x) + LANE_NUMBERS < ALL(g.width) ? value : ALL(outside));
}

// How much a neighbour counts: (reach - difference in grey) squared, and 0 past `reach`.
INLINE Lanes likeness(Lanes grey, Lanes other, int reach) {
    Lanes slack = max(ALL(reach) - apart(grey, other), ALL(0));
    return slack * slack;
}

// The offset in a plane of tap 0..24 of a 5x5 window.
INLINE int tap_offset(Geometry g, int tap, int spacing) {
    return ((tap / 5 - 2) * g.pitch + tap % 5 - 2) * spacing;
}
