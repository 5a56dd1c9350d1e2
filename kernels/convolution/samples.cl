// How the filters read and write samples.
//
// Images have packed rows of interleaved channels. SAMPLE, the input's type, is uchar or float.
// The output is float or uchar as `form` says: see `Form` in src/filter/plan.rs.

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

#if ON_CPU
// Eight samples from `at` on.
INLINE void store8(global void *out, int at, float8 values, int form) {
    if (form == AS_FLOAT) {
        UNALIGNED(global, float8, (global float *)out + at) = values;
    } else {
        TO_BYTE_RANGE(values, form);
        UNALIGNED(global, uchar8, (global uchar *)out + at) = convert_uchar8(convert_int8(values));
    }
}
#endif
