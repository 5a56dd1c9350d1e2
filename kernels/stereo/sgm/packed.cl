// Four 7-bit cells in a 32-bit word, in plain integer arithmetic. The eighth bits stay clear and
// catch the borrows of a comparison.
//
// A work-item holds a chunk of 4 * WORDS consecutive cells. Byte b of word k is cell
// b * WORDS + k, so that the neighbours of a word's cells are simply the words beside it.

#define CHUNK (4 * WORDS)
#define CHUNKS ((RANGE + CHUNK - 1) / CHUNK)
#define ONES 0x01010101u
#define GUARDS 0x80808080u

// A chunk's stored penalties, moved as one vector. Its pair j has word 2j in the low halves of the
// bytes, and word 2j + 1 in the high.
#if WORDS == 2
typedef uint Nibbles;
INLINE Nibbles joined(const uint pairs[1]) { return pairs[0]; }
INLINE uint pair_of(Nibbles all, int j) { return all; }
#elif WORDS == 4
typedef uint2 Nibbles;
INLINE Nibbles joined(const uint pairs[2]) { return make_uint2(pairs[0], pairs[1]); }
INLINE uint pair_of(Nibbles all, int j) { return j == 0 ? all.x : all.y; }
#elif WORDS == 8
typedef uint4 Nibbles;
INLINE Nibbles joined(const uint pairs[4]) { return make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]); }
INLINE uint pair_of(Nibbles all, int j) { return j == 0 ? all.x : j == 1 ? all.y : j == 2 ? all.z : all.w; }
#else
typedef struct { uint pairs[8]; } Nibbles;
INLINE Nibbles joined(const uint pairs[8]) {
    Nibbles all;
    UNROLLED for (int j = 0; j < 8; j++) all.pairs[j] = pairs[j];
    return all;
}
INLINE uint pair_of(Nibbles all, int j) { return all.pairs[j]; }
#endif

INLINE uint choose(uint mask, uint set, uint clear) { return (set & mask) | (clear & ~mask); }

// 0x7f in the bytes whose guard bit is clear, and 0x80 in the others.
INLINE uint where_borrowed(uint difference) { return ((difference & GUARDS) >> 7) + 0x7f7f7f7fu; }
INLINE uint where_less(uint a, uint b) { return where_borrowed(a + GUARDS - b); }
INLINE uint lowest(uint a, uint b) { return choose(where_less(a, b), a, b); }

INLINE uint lowest_byte(uint word) {
    return min(min(word & 0xff, word >> 8 & 0xff), min(word >> 16 & 0xff, word >> 24));
}

INLINE uint lowest_cell(const uint cells[WORDS]) {
#if WORDS == 2
    return lowest_byte(lowest(cells[0], cells[1]));
#else
    uint least;
    UNROLLED for (int k = 0; k < WORDS; k += 4) {
        uint of_four = lowest(lowest(cells[k], cells[k + 2]), lowest(cells[k + 1], cells[k + 3]));
        least = k == 0 ? of_four : lowest(least, of_four);
    }
    return lowest_byte(least);
#endif
}

// A mask for `choose` of word k's cells from `first` up to, but without, `end`.
INLINE uint where_within(int k, int first, int end) {
    uint numbers = 0x03020100u * WORDS + k * ONES;
    return where_less(numbers, clamp(end, 0, CHUNK) * ONES) & ~where_less(numbers, clamp(first, 0, CHUNK) * ONES) & ~GUARDS;
}

// Puts `filler` into the cells of word k that lie past the range.
INLINE uint padded(uint word, int k, int chunk, uint filler) {
    if (RANGE % CHUNK == 0) return word;
    return choose(chunk == CHUNKS - 1 ? where_within(k, RANGE % CHUNK, CHUNK) : 0, filler * ONES, word);
}

// Cell j matches `left` with window[j], the descriptor of right column `column` - j.
INLINE void count_costs(uint costs[WORDS], uint2 left, const uint window[CHUNK], int column, Geometry g) {
    uint trusted = trusted_bits(left);
    UNROLLED for (int k = 0; k < WORDS; k++) {
        costs[k] = 0;
        UNROLLED for (int b = 0; b < 4; b++) costs[k] += popcount((left.x ^ window[b * WORDS + k]) & trusted) << 8 * b;
    }
    if (column < CHUNK - 1 || column >= g.right_width) {
        uint unseen = unseen_cost(trusted) * ONES;
        UNROLLED for (int k = 0; k < WORDS; k++) {
            costs[k] = choose(where_within(k, column - g.right_width + 1, column + 1), costs[k], unseen);
        }
    }
}

INLINE void load_window(uint window[CHUNK], global const uint *first) {
    UNROLLED for (int j = CHUNK - 1; j >= 0; j--) window[j] = first[-j];
}

// Each path has a volume of its own, laid out so that its work-items store side by side.
INLINE int along_row(Geometry g, int x, int row, int chunk) { return ((uint)row / SHARED_ROWS * g.width + x) * CHUNKS + chunk; }
INLINE int along_column(Geometry g, int x, int row, int chunk) {
    return (row * CHUNKS + chunk) * column_paths(g) + (uint)x / SHARED_COLUMNS;
}
