// A 3x3 convolution of a level's activations, with as many channels out as in.
//
// A work-item makes one tile for RUN * LANES cells of a row, and so uses each weight that often.
// Rows and their gaps count as one line of cells. BATCH neighbouring work-items take the same tile,
// and the next BATCH the next tile of the same cells, which are then still in the cache.
kernel void convolve(global const int *restrict source, global int *restrict target,
                     global const int4 *restrict weights, Level level, Layer layer, PROOF) {
    int tile = get_global_id(0) / BATCH, first = (get_global_id(1) * BATCH + get_global_id(0) % BATCH) * RUN * LANES;
    int x = (uint)first % level.pitch, here = cell_at(level, first, 0);
    if (x < level.width && first < level.height * level.pitch) {
        Rows rows = rows_of(weights, layer) + 2 * tile * (1 + 9 * level.words);
        ints sums[RUN][8];
        start_sums(sums[0], &rows);
        UNROLLED for (int i = 8; i < 8 * RUN; i++) sums[i / 8][i % 8] = sums[0][i % 8];

        source += here - level.pitch;
        NOT_UNROLLED for (int word = 0; word < level.words; word++, source += level.plane) {
            UNROLLED for (int dy = 0; dy < ROLLED(3); dy++) {
                global const int *row = source + dy * level.pitch;
                ints inputs[RUN + 2];
#if RUN == 4
                int4 middle = *(global const int4 *)row;
                inputs[0] = row[-1], inputs[1] = middle.x, inputs[2] = middle.y, inputs[3] = middle.z, inputs[4] = middle.w, inputs[5] = row[4];
#else
                UNROLLED for (int i = 0; i < RUN + 2; i++) inputs[i] = load_cells(row + i - 1, NEIGHBOURS);
#endif
                UNROLLED for (int dx = 0; dx < 3; dx++) {
                    int factors[8];
                    next_row(factors, &rows);
                    UNROLLED for (int i = 0; i < RUN; i++) {
                        UNROLLED for (int k = 0; k < 8; k++) sums[i][k] = dot_bytes(sums[i][k], inputs[i + dx], factors[k]);
                    }
                }
            }
        }
        UNROLLED for (int i = 0; i < RUN; i++) store_tile(target + here + i, level, x + i, tile, sums[i], layer);
    }
    PROVE;
}
