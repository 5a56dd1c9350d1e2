// What the two box blurs share.
//
// A launch blurs down the columns of a matrix, several passes at once, and writes the result
// transposed. Two launches blur an image both ways. `size` is the matrix's columns and rows, and a
// column is cut into segments that do not wait for each other.

// Where the results go. Column c becomes channel c / lines of line c % lines. With `blur`, that
// takes the result, and `out` its difference from what `blur` held.
typedef struct {
    global void *out;
    global float *blur;
    int lines, channels, form;
} Target;

INLINE int start_of(Target target, int column, int rows) {
    return column % target.lines * rows * target.channels + column / target.lines;
}

INLINE void emit(Target target, int at, float value) {
    if (target.blur) {
        const float earlier = target.blur[at];
        target.blur[at] = value;
        value -= earlier;
    }
    store(target.out, at, value, target.form);
}
