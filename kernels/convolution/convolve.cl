// Convolution for GPUs: COLUMNS x ROWS weights, applied as written, with the edge repeated.
//
// A work-group of GROUP items makes a TILE x TILE tile of one channel; groups run along x, and
// along y through one channel after another. An item makes RUN pixels of a column at a time, so
// that a sample that it loads feeds up to RUN sums in registers. At 31x31 the tile and its border
// take 15,376 bytes of local memory.

#define RUN 8
#define PADDED_COLUMNS (TILE + COLUMNS - 1)
#define PADDED_ROWS (TILE + ROWS - 1)

// Shares `count` tasks among the group.
#define FOR_TASKS(task, count) \
    for (int round = 0, task = get_local_id(0); round < ((count) + GROUP - 1) / GROUP; round++, task += GROUP) \
        if (task < (count))

#if GROUP >= 128
#define SHORT_LOOP UNROLLED
#else
#define SHORT_LOOP
#endif

typedef struct {
    int2 size, corner;
    int channels, channel;
} Tile;

INLINE Tile own_tile(int2 size, int channels) {
    const int tiles_down = (size.y + TILE - 1) / TILE, row = group_id(1);
    return LITERAL(Tile){size, make_int2(group_id(0), row % tiles_down) * TILE, channels, row / tiles_down};
}

// The sample at (x, y) of the tile with its border.
INLINE float load_padded(global const SAMPLE *in, Tile tile, int x, int y) {
    x = clamp(tile.corner.x + x - COLUMNS / 2, 0, tile.size.x - 1);
    y = clamp(tile.corner.y + y - ROWS / 2, 0, tile.size.y - 1);
    return in[(y * tile.size.x + x) * tile.channels + tile.channel];
}

INLINE void store_pixel(global void *out, Tile tile, int x, int y, float value, int form) {
    x += tile.corner.x;
    y += tile.corner.y;
    if (x < tile.size.x && y < tile.size.y)
        store(out, (y * tile.size.x + x) * tile.channels + tile.channel, value, form);
}

// Adds the sample `row` rows below a run's first window to each of its sums that it is part of.
INLINE void spread(float sums[RUN], float sample, int row, constant float *column, int pitch) {
    UNROLLED for (int i = 0; i < RUN; i++)
        if (row - i >= 0 && row - i < ROWS) sums[i] = mad(column[(row - i) * pitch], sample, sums[i]);
}

#if !SEPARABLE

// `weights` is row by row.
kernel void GROUP_OF(GROUP) convolve(
    global const SAMPLE *restrict in, constant float *weights, global void *restrict out, int2 size,
    int channels, int form, PROOF) {
    SHARED float padded[PADDED_ROWS * PADDED_COLUMNS];
    const Tile tile = own_tile(size, channels);
    SHORT_LOOP FOR_TASKS(i, PADDED_ROWS * PADDED_COLUMNS)
        padded[i] = load_padded(in, tile, i % PADDED_COLUMNS, i / PADDED_COLUMNS);
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_TASKS(run, TILE * TILE / RUN) {
        const int x = run % TILE, y = run / TILE * RUN;
        float sums[RUN] = {0};
#pragma unroll 1
        for (int column = 0; column < COLUMNS; column++) {
            local const float *samples = padded + y * PADDED_COLUMNS + x + column;
            UNROLLED for (int row = 0; row < RUN + ROWS - 1; row++)
                spread(sums, samples[row * PADDED_COLUMNS], row, weights + column, COLUMNS);
        }
        UNROLLED for (int i = 0; i < RUN; i++) store_pixel(out, tile, x, y + i, sums[i], form);
    }
    PROVE;
}

#else

// `weights` is the row, then the column. The columns are filtered on their way into local memory.
kernel void GROUP_OF(GROUP) convolve(
    global const SAMPLE *restrict in, constant float *weights, global void *restrict out, int2 size,
    int channels, int form, PROOF) {
    SHARED float filtered[TILE][PADDED_COLUMNS];
    const Tile tile = own_tile(size, channels);
    FOR_TASKS(run, PADDED_COLUMNS * TILE / RUN) {
        const int x = run % PADDED_COLUMNS, y = run / PADDED_COLUMNS * RUN;
        float sums[RUN] = {0};
        UNROLLED for (int row = 0; row < RUN + ROWS - 1; row++)
            spread(sums, load_padded(in, tile, x, y + row), row, weights + COLUMNS, 1);
        UNROLLED for (int i = 0; i < RUN; i++) filtered[y + i][x] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_TASKS(run, TILE * TILE / RUN) {
        const int x = run % TILE, y = run / TILE * RUN;
        float sums[RUN] = {0};
        for (int column = 0; column < COLUMNS; column++)
            UNROLLED for (int i = 0; i < RUN; i++)
                sums[i] = mad(weights[column], filtered[y + i][x + column], sums[i]);
        UNROLLED for (int i = 0; i < RUN; i++) store_pixel(out, tile, x, y + i, sums[i], form);
    }
    PROVE;
}

#endif
