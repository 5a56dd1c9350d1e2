// A frame's pyramid. Each level has the grey image, 0 to 255, and its texture.

kernel void flow_grey(global const uchar *image, global float *grey, int2 size, PROOF) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < size.x && y < size.y) grey[y * size.x + x] = image[y * size.x + x];
    PROVE;
}

// Blurs with 1 3 1 both ways. A sharp camera's finest detail is aliased, and would pull small
// motions towards zero by a fifth.
kernel void flow_soften(global const float *sharp, global float *grey, int2 size, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        floats w[9];
        load_window(w, sharp, size, x, y);
        floats corners = w[0] + w[2] + w[6] + w[8], sides = w[1] + w[3] + w[5] + w[7];
        store((corners + 3.0f * sides + 9.0f * w[4]) * 0.04f, grey, size, x, y);
    }
    PROVE;
}

// Blurs with 1 3 3 1 both ways, and keeps every second pixel.
INLINE floats halved(global const float *fine, int2 fine_size, int x, int y) {
    floats patch[4][4], rows[4];
    load_patch(patch, fine, fine_size, 2 * (x + LANE), (ints)(2 * y));
    UNROLLED for (int row = 0; row < 4; row++) {
        rows[row] = patch[row][0] + patch[row][3] + 3.0f * (patch[row][1] + patch[row][2]);
    }
    return (rows[0] + rows[3] + 3.0f * (rows[1] + rows[2])) / 64.0f;
}

// A pixel's distance from the mean of its 5x5 window, in standard deviations of that window: -5
// to 5, whatever the exposure. NOISE keeps a blank wall's noise from counting as texture.
INLINE floats texture_at(global const float *grey, int2 size, int x, int y) {
    floats centre = load(grey, size, x, y), sum = 0.0f, squares = 0.0f;
    for (int dy = -2; dy <= 2; dy++) {
        UNROLLED for (int dx = -2; dx <= 2; dx++) {
            floats difference = centre - load(grey, size, x + dx, y + dy);
            sum += difference;
            squares += difference * difference;
        }
    }
    floats mean = sum * 0.04f, variance = squares * 0.04f - mean * mean;
    return mean * rsqrt(variance + NOISE * NOISE);
}

// From a level's grey image, its texture and the next level's grey image. Either may be null.
kernel void flow_layer(global const float *grey, int2 size, global float *texture,
                       global float *coarse, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        if (texture) store(texture_at(grey, size, x, y), texture, size, x, y);
        int2 coarse_size = (size + 1) / 2;
        if (coarse && x < coarse_size.x && y < coarse_size.y) {
            store(halved(grey, size, x, y), coarse, coarse_size, x, y);
        }
    }
    PROVE;
}
