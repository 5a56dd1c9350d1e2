// What the kernels that are tuned for CPUs as well as GPUs have in common.

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")

// The `Type` at any address in `space`, to read or to assign. On a CPU this is one instruction,
// where PoCL's vload and vstore go piece by piece.
#define UNALIGNED(space, Type, address) \
    (((space struct __attribute__((packed)) { Type value; } *)(address))->value)
