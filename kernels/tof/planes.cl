// What the stages share. The image's width is a multiple of 32.
//
// Between stages, images are planes of floats with a border of BORDER zeros all round, so that
// no window needs a bounds check. The planes of one buffer follow each other.

#define load(from) LANES_AT(global, float, from)
#define store(value, to) (LANES_AT(global, float, to) = (value))

#if LANES == 8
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
#define decay(x) native_exp2(-(x))
#endif

static int plane_stride(int2 size) { return size.x + 2 * BORDER; }

static int plane_length(int2 size) { return plane_stride(size) * (size.y + 2 * BORDER); }

static int plane_index(int2 size, int x, int y) { return (y + BORDER) * plane_stride(size) + x + BORDER; }

// All but the first and the last column, which the sensor does not measure.
static ints is_measured_column(int2 size, int x) { return x + LANE > 0 && x + LANE < size.x - 1; }
