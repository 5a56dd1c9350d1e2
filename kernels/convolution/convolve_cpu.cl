// Convolution for CPUs: the same function and weights as convolve.cl.
//
// A row counts as one long run of samples, with a pixel's neighbours CHANNELS samples away. A
// work-item makes a STRIP of samples in each of BAND rows. It keeps the last ROWS input rows as
// floats in a ring that stays in the cache; a separable filter has already been applied along them.

// Samples summed at a time: eight vectors, which hides the latency of an addition.
#define BLOCK 64
#define BORDER (COLUMNS / 2 * CHANNELS)
#define PADDED (STRIP + 2 * BORDER)

// Fills `padded` from sample `first` of `row` on, repeating the edge pixels.
INLINE void load_row(float *padded, global const SAMPLE *row, int first,
                     int count, int samples) {
    const int begin = max(-first, 0), end = min(count, samples - first);
    for (int i = 0; i < begin; i++) padded[i] = row[(first + i + BORDER) % CHANNELS];
    for (int i = begin; i < end; i++) padded[i] = row[first + i];
    for (int i = end; i < count; i++) padded[i] = row[samples - CHANNELS + (first + i) % CHANNELS];
}

INLINE void add_block(float8 sums[BLOCK / 8], const float *samples, float weight) {
    UNROLLED for (int i = 0; i < BLOCK / 8; i++) sums[i] += weight * UNALIGNED(const, float8, samples + 8 * i);
}

// Stores the first `count` samples, at most a block.
INLINE void store_block(global void *out, int at, const float8 sums[BLOCK / 8], int count, int form) {
    if (count >= BLOCK) {
        UNROLLED for (int i = 0; i < BLOCK / 8; i++) store8(out, at + 8 * i, sums[i], form);
        return;
    }
    float last[BLOCK];
    UNROLLED for (int i = 0; i < BLOCK / 8; i++) vstore8(sums[i], i, last);
    for (int i = 0; i < count; i++) store(out, at + i, last[i], form);
}

kernel void convolve(global const SAMPLE *restrict in, constant float *weights,
                     global void *restrict out, int2 size, int channels, int form, PROOF) {
    const int samples = size.x * CHANNELS, left = get_global_id(0) * STRIP;
    const int top = get_global_id(1) * BAND, rows = min(BAND, size.y - top);
    const int width = min(STRIP, samples - left), blocks = (width + BLOCK - 1) / BLOCK * BLOCK;
    float ring[ROWS][SEPARABLE ? STRIP : (PADDED + 15) / 16 * 16] __attribute__((aligned(64)));

    for (int loaded = 0; loaded < rows + ROWS - 1; loaded++) {
        global const SAMPLE *row = in + clamp(top + loaded - ROWS / 2, 0, size.y - 1) * samples;
#if SEPARABLE
        float padded[PADDED];
        load_row(padded, row, left - BORDER, blocks + 2 * BORDER, samples);
        for (int x = 0; x < width; x += BLOCK) {
            float8 sums[BLOCK / 8] = {0};
            for (int column = 0; column < COLUMNS; column++)
                add_block(sums, padded + x + column * CHANNELS, weights[column]);
            UNROLLED for (int i = 0; i < BLOCK / 8; i++) ((float8 *)(ring[loaded % ROWS] + x))[i] = sums[i];
        }
#else
        load_row(ring[loaded % ROWS], row, left - BORDER, blocks + 2 * BORDER, samples);
#endif
        const int y = loaded - (ROWS - 1);
        if (y < 0) continue;
        for (int x = 0; x < width; x += BLOCK) {
            float8 sums[BLOCK / 8] = {0};
            for (int row = 0, slot = y % ROWS; row < ROWS; row++, slot = slot + 1 < ROWS ? slot + 1 : 0) {
#if SEPARABLE
                add_block(sums, ring[slot] + x, weights[COLUMNS + row]);
#else
#pragma unroll 1
                for (int column = 0; column < COLUMNS; column++)
                    add_block(sums, ring[slot] + x + column * CHANNELS, weights[row * COLUMNS + column]);
#endif
            }
            store_block(out, (top + y) * samples + left + x, sums, width - x, form);
        }
    }
    PROVE;
}
