// A CPU's widest vector of bytes. Standard OpenCL stops at 16; where the compiler is Clang and
// targets AVX2, its own vector types and builtins reach the full 32.
//
// `count_byte_bits` counts within each byte of its words. `lanes_after_last` gives how many lanes
// follow the last that holds `value`, or WIDTH if none does.

#if ON_CPU
#if defined(__clang__) && defined(__AVX2__) && __clang_major__ >= 14
#define HAS_AVX2
#define WIDTH 32
typedef uchar Bytes __attribute__((ext_vector_type(32)));
typedef char Table __attribute__((vector_size(32)));
#define lower __builtin_elementwise_min
#define lowest_lane __builtin_reduce_min
INLINE Bytes count_bits(Bytes v) {
    const Table in_nibble = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4, 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    Bytes low = v & (uchar)15, high = v >> (uchar)4;
    return __builtin_astype(__builtin_ia32_pshufb256(in_nibble, __builtin_astype(low, Table)) +
                            __builtin_ia32_pshufb256(in_nibble, __builtin_astype(high, Table)), Bytes);
}
INLINE int8 count_byte_bits(int8 v) { return __builtin_astype(count_bits(__builtin_astype(v, Bytes)), int8); }
INLINE int lanes_after_last(Bytes v, uchar value) {
    return clz(__builtin_ia32_pmovmskb256(__builtin_astype(v == value, Table)));
}
#else
#define WIDTH 16
typedef uchar16 Bytes;
#define count_bits popcount
#define lower min
INLINE uchar lowest_lane(Bytes v) {
    uchar8 eight = min(v.lo, v.hi);
    uchar4 four = min(eight.lo, eight.hi);
    uchar2 two = min(four.lo, four.hi);
    return min(two.x, two.y);
}
INLINE int8 count_byte_bits(int8 v) { return (int8)(as_int4(popcount(as_uchar16(v.lo))), as_int4(popcount(as_uchar16(v.hi)))); }
INLINE int lanes_after_last(Bytes v, uchar value) {
    return lowest_lane(v == value ? (Bytes)(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0) : (Bytes)(WIDTH));
}
#endif

#define EACH(value) ((Bytes)((uchar)(value)))
#define bytes_at(space, pointer) UNALIGNED(space, Bytes, pointer)

constant uchar LANE_ORDER[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
#define BYTE_NUMBERS bytes_at(constant, LANE_ORDER)
#endif
