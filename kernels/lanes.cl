// One source for every device: a work-item takes LANES neighbouring pixels of a row, 8 or 16 as
// explicit vectors on a CPU, and 1 on a GPU.
//
// A true comparison is -1 in a vector and 1 in a scalar, so comparisons are used only to choose,
// through `?:`.

#if LANES == 1
#define VECTOR(type) type
#define LANE 0
#define FIRST_LANE(value) (value)
#define LANES_AT(space, type, pointer) (*(pointer))
#define gather(type, from, at) ((type)(from)[at])
#define any_lane(condition) (condition)
#define all_lanes(condition) (condition)
#else
#define LANES_AT(space, type, pointer) UNALIGNED(space, VECTOR(type), pointer)
#define FIRST_LANE(value) (value).s0
#define all_lanes all
#endif

// PoCL would take `any` apart lane by lane.
#if LANES == 8
#define VECTOR(type) type##8
#define LANE ((int8)(0, 1, 2, 3, 4, 5, 6, 7))
#define gather(type, from, at)                                                     \
    ((type##8)((from)[(at).s0], (from)[(at).s1], (from)[(at).s2], (from)[(at).s3], \
               (from)[(at).s4], (from)[(at).s5], (from)[(at).s6], (from)[(at).s7]))
#define any_lane(condition) (as_long(convert_char8(condition)) != 0)
#elif LANES == 16
#define VECTOR(type) type##16
#define LANE ((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
INLINE bool any_lane(short16 condition) {
    long4 quarters = as_long4(condition);
    long2 halves = quarters.lo | quarters.hi;
    return halves.x | halves.y;
}
#endif

typedef VECTOR(float) floats;
typedef VECTOR(int) ints;

#define convert(type, value) VECTOR(convert_##type)(value)

// a / b for 0 <= a < 2^19 and b > 0. No device divides integers quickly, and the half keeps a float's
// quotient further from a whole number than OpenCL lets it err.
#define quotient(a, b) (int)(((a) + 0.5f) / (b))
#define quotients(a, b) convert(int, (convert(float, a) + 0.5f) / convert(float, b))

// Declares the work-item's first column `x` and row `y`. Surplus work-items skip the block after it.
#define FOR_PIXELS(columns, rows)                           \
    int x = get_global_id(0) * LANES, y = get_global_id(1); \
    if (x < (columns) && y < (rows))
