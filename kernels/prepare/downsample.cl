// The rounded mean of each FACTOR x FACTOR block, with FACTOR up to 16.
//
// `size` is the output's and `pitch` the input's width. A work-item makes one pixel.

#define AREA (FACTOR * FACTOR)

kernel void downsample_grey(global const uchar *restrict in, global uchar *restrict out, int2 size,
                            int pitch, PROOF) {
    const int y = get_global_id(1), width = size.x;
    if (y < size.y) {
        in += y * FACTOR * pitch;
        out += y * width;
        FOR_COLUMNS(x, width) {
            ushort sum = AREA / 2;
            UNROLLED for (int row = 0; row < FACTOR; row++)
                UNROLLED for (int column = 0; column < FACTOR; column++)
                    sum += (in + row * pitch)[x * FACTOR + column];
            out[x] = sum / AREA;
        }
    }
    PROVE;
}

// Alternate bytes are summed two to a word; 256 of them fit a half.
kernel void downsample_color(global const uint *restrict in, global uint *restrict out, int2 size,
                             int pitch, PROOF) {
    const int y = get_global_id(1), width = size.x;
    if (y < size.y) {
        in += y * FACTOR * pitch;
        out += y * width;
        FOR_COLUMNS(x, width) {
            uint even = AREA / 2 * 0x10001, odd = even;
            UNROLLED for (int row = 0; row < FACTOR; row++) {
                UNROLLED for (int column = 0; column < FACTOR; column++) {
                    const uint pixel = (in + row * pitch)[x * FACTOR + column];
                    even += pixel & 0xff00ff;
                    odd += pixel >> 8 & 0xff00ff;
                }
            }
            out[x] = (even & 0xffff) / AREA | (odd & 0xffff) / AREA << 8 | (even >> 16) / AREA << 16 |
                     (odd >> 16) / AREA << 24;
        }
    }
    PROVE;
}
