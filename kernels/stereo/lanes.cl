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
// PoCL takes `abs` apart lane by lane.
#define apart(a, b) max((a) - (b), (b) - (a))
#define any_lane any
// vload16 and vstore16 do the same, but some compilers take them apart lane by lane.
typedef short16 __attribute__((aligned(2))) UnalignedLanes;
typedef int16 __attribute__((aligned(4))) UnalignedWide;
#define load(pointer) (*(global const UnalignedLanes *)(pointer))
#define store(pointer, value) (*(global UnalignedLanes *)(pointer) = (value))
#define store_wide(pointer, value) (*(global UnalignedWide *)(pointer) = (value))
#define store_local(pointer, value) (*(local UnalignedLanes *)(pointer) = (value))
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
#define any_lane(condition) (condition)
#define least_lane(value) (value)
#define sum_of_lanes(value) (value)
#define store_local store
#define load(pointer) ((int)*(pointer))
#define store(pointer, value) (*(pointer) = (value))
#define store_wide(pointer, value) (*(pointer) = (value))
#endif

#define when(condition, value) ((condition) ? (value) : ALL(0))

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
