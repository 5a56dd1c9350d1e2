// What the stages share. Each is written once, for LANES neighbouring pixels of a row at a time:
// 8 on a CPU and 1 on a GPU. The image's width is a multiple of 32. Conditions on lanes are used
// only in `?:`, which means the same for vectors and scalars.
//
// Between stages, images are planes of floats with a border of BORDER zeros all round, so that
// no window needs a bounds check. The planes of one buffer follow each other.

#if LANES == 8
typedef float8 floats;
typedef int8 ints;
#define LANE ((int8)(0, 1, 2, 3, 4, 5, 6, 7))
#define load(from) vload8(0, from)
#define gather(from, at) (uint8)((from)[at.s0], (from)[at.s1], (from)[at.s2], (from)[at.s3], \
                                 (from)[at.s4], (from)[at.s5], (from)[at.s6], (from)[at.s7])
#define store(value, to) vstore8(value, 0, to)
#define convert(type, value) convert_##type##8(value)
#define all_lanes all

// 2^-x for x >= 0, to 4 parts in a million, and several times faster than a CPU's exp2. The cap
// keeps products clear of denormals.
INLINE floats decay(floats x) {
    const float ROUNDER = 0x1.8p23f;
    x = x < 40.0f ? x : 40.0f;
    floats rounded = ROUNDER - x, rest = ROUNDER - rounded - x;
    floats power = 0.05592198f + rest * 0.009666368f;
    power = 1.0f + rest * (0.6931210f + rest * (0.2402235f + rest * power));
    return as_float8(as_int8(power) + (as_int8(rounded) << 23));
}
#else
typedef float floats;
typedef int ints;
#define LANE 0
#define load(from) (*(from))
#define gather(from, at) (from)[at]
#define store(value, to) (*(to) = (value))
#define convert(type, value) convert_##type(value)
#define all_lanes(condition) (condition)
#define decay(x) native_exp2(-(x))
#endif

int plane_stride(int2 size) { return size.x + 2 * BORDER; }

int plane_length(int2 size) { return plane_stride(size) * (size.y + 2 * BORDER); }

int plane_index(int2 size, int x, int y) { return (y + BORDER) * plane_stride(size) + x + BORDER; }

// All but the first and the last column, which the sensor does not measure.
ints is_measured_column(int2 size, int x) { return x + LANE > 0 && x + LANE < size.x - 1; }
