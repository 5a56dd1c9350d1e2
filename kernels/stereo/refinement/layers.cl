// The network's layers, in whole numbers, so that every device gives the same bits.
//
// A layer makes its outputs in tiles of eight. A tile's weights are rows of eight words: the biases,
// and then for each word of input the four signed bytes that each output multiplies it by.

typedef struct { int start, shift; } Layer;  // its first row, and the bits that its sums drop
typedef global const int4 *Rows;             // the next row to read

INLINE Rows rows_of(global const int4 *weights, Layer layer) { return weights + 2 * layer.start; }

// `sum` plus the products of four unsigned and four signed bytes.
INLINE ints dot_bytes(ints sum, ints inputs, int weights) {
#if LANES == 8 && defined(HAS_AVX2)
    Table factors = __builtin_astype((int8)(weights), Table);
    short16 pairs = __builtin_ia32_pmaddubsw256(__builtin_astype(inputs, Table), factors);
    return sum + __builtin_ia32_pmaddwd256(pairs, (short16)(1));
#elif LANES == 1 && HAS_DP4A
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(inputs), "r"(weights));
    return sum;
#elif LANES == 1 && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
    return sum + dot_4x8packed_us_int(inputs, weights);
#else
    // Intel's compiler finds its dp4a in this, and makes far worse code of the function above.
    UNROLLED for (int i = 0; i < 4; i++) sum += (inputs >> 8 * i & 255) * (weights << (24 - 8 * i) >> 24);
    return sum;
#endif
}

// A row of weights, which is the same for all work-items.
INLINE void next_row(int row[8], Rows *rows) {
    int4 a = (*rows)[0], b = (*rows)[1];
    row[0] = a.x, row[1] = a.y, row[2] = a.z, row[3] = a.w, row[4] = b.x, row[5] = b.y, row[6] = b.z, row[7] = b.w;
    *rows += 2;
}

INLINE void start_sums(ints sums[8], Rows *rows) {
    int biases[8];
    next_row(biases, rows);
    UNROLLED for (int i = 0; i < 8; i++) sums[i] = biases[i];
}

INLINE void add_word(ints sums[8], Rows *rows, ints inputs) {
    int row[8];
    next_row(row, rows);
    UNROLLED for (int i = 0; i < 8; i++) sums[i] = dot_bytes(sums[i], inputs, row[i]);
}

// Adds all the activations of the cells at `first`. Their words come in pairs.
INLINE void add_cells(ints sums[8], Rows *rows, global const int *first, Level level, const int which) {
    NOT_UNROLLED for (int word = 0; word < level.words; word += 2, first += 2 * level.plane) {
        ints low = load_cells(first, which), high = load_cells(first + level.plane, which);
        add_word(sums, rows, low);
        add_word(sums, rows, high);
    }
}

// Four features, each -64..64, as a word of input.
INLINE ints features(ints a, ints b, ints c, ints d) { return a + b * 0x100 + c * 0x10000 + (d * 0x1000000 + 0x40404040); }

// Four outputs, rectified, as a word of activations.
INLINE ints activated(const ints sums[4], Layer layer) {
    ints word = 0;
    UNROLLED for (int i = 0; i < 4; i++) word += limited(sums[i] >> layer.shift, 0, 127) << 8 * i;
    return word;
}

INLINE void store_tile(global int *first, Level level, int x, int tile, const ints sums[8], Layer layer) {
    store_cells(first + 2 * tile * level.plane, level, x, activated(sums, layer));
    store_cells(first + (2 * tile + 1) * level.plane, level, x, activated(sums + 4, layer));
}

// A head is a layer of one tile, whose outputs are -128..127.
INLINE void finish_head(ints sums[8], Layer layer) {
    UNROLLED for (int i = 0; i < 8; i++) sums[i] = limited(sums[i] >> layer.shift, -128, 127);
}
