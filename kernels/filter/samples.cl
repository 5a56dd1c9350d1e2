// How the filters read and write samples.
//
// Images have packed rows of interleaved channels. SAMPLE, the input's type, is uchar or float.
// The output is float or uchar as `form` says: see `Form` in src/filter/plan.rs.

// Wide vectors are only passed to what is inlined, so Clang's warning on their ABI is noise.
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")

enum { AS_FLOAT, AS_CLAMPED, AS_OFFSET, AS_WRAPPED };

// Makes `value`, a float or a vector of them, into one that truncates to the form's byte.
#define TO_BYTE_RANGE(value, form)                                                      \
    do {                                                                                \
        if ((form) == AS_WRAPPED) value = value <= -1.0f ? value + 257.0f : value;      \
        else value += (form) == AS_OFFSET ? 128.5f : 0.5f;                              \
        value = value > 0.0f ? value : 0.0f;                                            \
        value = value < 255.0f ? value : 255.0f;                                        \
    } while (0)

INLINE void store(global void *out, int at, float value, int form) {
    if (form == AS_FLOAT) {
        ((global float *)out)[at] = value;
    } else {
        TO_BYTE_RANGE(value, form);
        ((global uchar *)out)[at] = (int)value;
    }
}

// Eight samples from `at` on.
INLINE void store8(global void *out, int at, float8 values, int form) {
    if (form == AS_FLOAT) {
        vstore8(values, 0, (global float *)out + at);
    } else {
        TO_BYTE_RANGE(values, form);
        vstore8(convert_uchar8(convert_int8(values)), 0, (global uchar *)out + at);
    }
}
