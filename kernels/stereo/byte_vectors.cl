// A CPU's widest vector of bytes. Standard OpenCL stops at 16; where the compiler is Clang and
// targets AVX2, its own vector types and builtins reach the full 32.

#if defined(__clang__) && defined(__AVX2__) && __clang_major__ >= 14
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
INLINE int8 count_word_bits(int8 v) {
    return __builtin_astype(count_bits(__builtin_astype(v, Bytes)), int8) * 0x01010101 >> 24;
}
#else
#define WIDTH 16
typedef uchar16 Bytes;
#define count_bits popcount
#define count_word_bits popcount
#define lower min
INLINE uchar lowest_lane(Bytes v) {
    uchar8 eight = min(v.lo, v.hi);
    uchar4 four = min(eight.lo, eight.hi);
    uchar2 two = min(four.lo, four.hi);
    return min(two.x, two.y);
}
#endif

typedef Bytes __attribute__((aligned(1))) UnalignedBytes;
#define EACH(value) ((Bytes)((uchar)(value)))
#define bytes_at(space, pointer) (*(space UnalignedBytes *)(pointer))

constant uchar LANE_ORDER[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
#define BYTE_NUMBERS bytes_at(constant, LANE_ORDER)
