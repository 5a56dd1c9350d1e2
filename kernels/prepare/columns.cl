// How the kernels of this folder split a row.
//
// Work-item (x, y) makes one pixel. With WHOLE_ROWS, for CPUs, work-item (0, y) makes all of row y
// in a loop of scalars, which the compiler turns into vector code.

#if WHOLE_ROWS
#define FOR_COLUMNS(x, count) for (int x = 0; x < (count); x++)
#else
#define FOR_COLUMNS(x, count) for (int x = get_global_id(0); x < (count); x = INT_MAX)
#endif

// A colour pixel is the bytes B, G, R, 0, handled as one word.
#ifdef __ENDIAN_LITTLE__
#define CHANNEL_SHIFT(channel) (8 * (channel))
#else
#define CHANNEL_SHIFT(channel) (24 - 8 * (channel))
#endif

// Unlike the built-in clamp, this is no function call that could keep a loop scalar.
#define CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))
