// Camera encodings to grey and to colour, with OpenCV's integer arithmetic.
//
// `in` has packed rows of 8-bit samples. `order` says where they are: see `Layout` in
// src/image/raw/encoding.rs. Each kernel makes one pixel a work-item.

typedef struct {
    int red, green, blue;  // 0..255
} Color;

INLINE uchar grey(Color c) {
    return (9798 * c.red + 19235 * c.green + 3735 * c.blue + (1 << 14)) >> 15;
}

INLINE uint color(Color c) {
    return (uint)c.blue << CHANNEL_SHIFT(0) | c.green << CHANNEL_SHIFT(1) |
           c.red << CHANNEL_SHIFT(2);
}

// BT.601 with luma in 16..235. The sums stay within 30 bits.
INLINE Color from_yuv(int y, int u, int v) {
    int luma = (y < 16 ? 0 : y - 16) * 1220542 + (1 << 19);
    int red = (luma + 1673527 * (v - 128)) >> 20;
    int green = (luma - 852492 * (v - 128) - 409993 * (u - 128)) >> 20;
    int blue = (luma + 2116026 * (u - 128)) >> 20;
    return LITERAL(Color){CLAMP(red, 0, 255), CLAMP(green, 0, 255), CLAMP(blue, 0, 255)};
}

INLINE Color interleaved(global const uchar *pixel, int red_at) {
    int first = pixel[0], last = pixel[2];
    return LITERAL(Color){red_at ? last : first, pixel[1], red_at ? first : last};
}

// `flag ? yes : no` without a branch, into which the loads would sink and keep a loop scalar.
INLINE int choose(int flag, int yes, int no) {
    return no + ((yes - no) & -flag);
}

// Bilinear demosaicing of a pixel that has all eight neighbours. `across` and `down` are its
// distance from a red one.
INLINE Color mosaic(global const uchar *above, global const uchar *row, global const uchar *below,
                    int x, int across, int down) {
    // A compiler that knew this to be 1 would carry loads from pixel to pixel, in a scalar loop.
#if ON_CPU
    int one = get_work_dim() - 1;
#else
    int one = 1;
#endif
    int own = row[x];
    int sides = (row - one)[x] + (row + one)[x], ends = above[x] + below[x];
    int corners = (above - one)[x] + (above + one)[x] + (below - one)[x] + (below + one)[x];
    // A row holds green and one other colour; the rows around it hold the third.
    int is_green = across ^ down;
    int of_row = choose(is_green, (sides + 1) >> 1, own);
    int of_others = choose(is_green, (ends + 1) >> 1, (corners + 2) >> 2);
    int green = choose(is_green, own, (sides + ends + 2) >> 2);
    return LITERAL(Color){down ? of_others : of_row, green, down ? of_row : of_others};
}

// Where an encoding keeps its samples. Interleaved pixels have their red at `red_x`.
typedef struct { int red_x, red_y, luma, chroma_shift, u; } SampleOrder;

#define DECODER(name, Pixel)                                                                    \
    kernel void name(global const uchar *restrict in, global Pixel *restrict out, int2 size, \
                     SampleOrder order, PROOF)

// A decoder whose pixel (x, y) is `value`, with `row` at the start of the row's samples.
#define POINTWISE(name, Pixel, samples, value)                  \
    DECODER(name, Pixel) {                                      \
        const int y = get_global_id(1), width = size.x;         \
        global const uchar *row = in + y * width * (samples);   \
        out += y * width;                                       \
        if (y < size.y) FOR_COLUMNS(x, width) out[x] = (value); \
        PROVE;                                                  \
    }

POINTWISE(mono_to_color, uint, 1, color(LITERAL(Color){row[x], row[x], row[x]}))
POINTWISE(rgb_to_grey, uchar, 3, grey(interleaved(row + 3 * x, order.red_x)))
POINTWISE(rgb_to_color, uint, 3, color(interleaved(row + 3 * x, order.red_x)))
POINTWISE(rgba_to_grey, uchar, 4, grey(interleaved(row + 4 * x, order.red_x)))
POINTWISE(rgba_to_color, uint, 4, color(interleaved(row + 4 * x, order.red_x)))
POINTWISE(yuv422_to_grey, uchar, 2, (row + order.luma)[2 * x])

// The outermost rows and columns repeat their neighbours.
#define BAYER(name, Pixel, convert)                                                               \
    DECODER(name, Pixel) {                                                                        \
        const int y = get_global_id(1), width = size.x, red_x = order.red_x;                      \
        const int inner_y = CLAMP(y, 1, size.y - 2), down = (inner_y ^ order.red_y) & 1;          \
        global const uchar *row = in + inner_y * width;                                           \
        global const uchar *above = row - width, *below = row + width;                            \
        out += y * width;                                                                         \
        if (y < size.y) {                                                                         \
            FOR_COLUMNS(i, width - 2) {                                                           \
                const int x = i + 1;                                                              \
                out[x] = convert(mosaic(above, row, below, x, (x ^ red_x) & 1, down));            \
            }                                                                                     \
            FOR_COLUMNS(side, 2) {                                                                \
                const int x = side ? width - 2 : 1;                                               \
                out[x + 2 * side - 1] = convert(mosaic(above, row, below, x, (x ^ red_x) & 1, down)); \
            }                                                                                     \
        }                                                                                         \
        PROVE;                                                                                    \
    }

BAYER(bayer_to_grey, uchar, grey)
BAYER(bayer_to_color, uint, color)

// A work-item makes the two pixels that share their chroma.
DECODER(yuv422_to_color, uint) {
    const int y = get_global_id(1), width = size.x;
    if (y < size.y) {
        global const uchar *luma = in + 2 * y * width + order.luma;
        global const uchar *chroma = in + 2 * y * width + 1 - order.luma;
        out += y * width;
        FOR_COLUMNS(pair, width / 2) {
            const int u = chroma[4 * pair], v = chroma[4 * pair + 2];
            out[2 * pair] = color(from_yuv(luma[4 * pair], u, v));
            out[2 * pair + 1] = color(from_yuv(luma[4 * pair + 2], u, v));
        }
    }
    PROVE;
}

// The luma plane serves as the grey image as it is.
DECODER(semi_planar_to_color, uint) {
    const int y = get_global_id(1), width = size.x, shift = order.chroma_shift, u_at = order.u;
    if (y < size.y) {
        global const uchar *luma = in + y * width;
        global const uchar *chroma = in + size.y * width + (y >> shift) * (2 * width >> shift);
        out += y * width;
        FOR_COLUMNS(x, width) {
            global const uchar *pair = chroma + 2 * (x >> shift);
            out[x] = color(from_yuv(luma[x], pair[u_at], pair[1 - u_at]));
        }
    }
    PROVE;
}
