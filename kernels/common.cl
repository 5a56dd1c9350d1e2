// What the kernels that are tuned for CPUs as well as GPUs have in common.

// PoCL would leave the larger functions as calls, and spill every vector around them.
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")

// The `Type` at any address in `space`, to read or to assign. On a CPU this is one instruction,
// where PoCL's vload and vstore go piece by piece.
#define UNALIGNED(space, Type, address) \
    (((space struct __attribute__((packed)) { Type value; } *)(address))->value)

// Work-item (x, y) makes one pixel. With WHOLE_ROWS, for CPUs, work-item (0, y) makes all of row y
// in a loop, from which the compiler lifts what the row shares, and which it may vectorise.
#if WHOLE_ROWS
#define FOR_COLUMNS(x, count) for (int x = 0; x < (count); x++)
#else
#define FOR_COLUMNS(x, count) for (int x = get_global_id(0); x < (count); x = INT_MAX)
#endif
