// What the kernels of this folder share. Each splits its rows by FOR_COLUMNS.

// A colour pixel is the bytes B, G, R, 0, handled as one word.
#ifdef __ENDIAN_LITTLE__
#define CHANNEL_SHIFT(channel) (8 * (channel))
#else
#define CHANNEL_SHIFT(channel) (24 - 8 * (channel))
#endif

// Unlike the built-in clamp, this is no function call that could keep a loop scalar.
#define CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))
