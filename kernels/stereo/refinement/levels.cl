// The refinement's pyramid. Level 0 is the matching grid, and a cell of each level above covers 2x2
// of the one below. A work-item takes LANES cells of a row: 8 on a CPU, else 1.
//
// A level's planes have a word for each cell, and zeros around them. Activations are 0..127, four
// channels to a word and a plane for each word. Disparities are in sixteenths of a pixel from
// `min_disparity`.

typedef struct {
    int number, width, height;
    int pitch, plane;  // words from row to row, and from plane to plane
    int words;         // of a cell's activations
} Level;

static int cell_at(Level level, int x, int y) { return (y + 1) * level.pitch + LEVEL_GAP + x; }

// Which cells a load gives to the lanes, from the first one's address.
enum { NEIGHBOURS, PARENTS };

INLINE ints load_cells(global const int *first, const int which) {
#if LANES > 1
    if (which == PARENTS) return UNALIGNED(global const, int4, first).s00112233;
#endif
    return LANES_AT(global const, int, first);
}

// Lanes past the level's edge store zero.
INLINE void store_cells(global int *first, Level level, int x, ints words) {
    LANES_AT(global, int, first) = x + LANE < level.width ? words : (ints)(0);
}

// A plane of 16 bits a cell has the same layout, and anything past the level's edge.
INLINE ints load_shorts(global const short *first) { return convert(int, LANES_AT(global const, short, first)); }
INLINE void store_shorts(global short *first, ints values) { LANES_AT(global, short, first) = convert(short, values); }

// What a cell stands for: a disparity, the grey of that surface, and a logit of trust, -128..127.
INLINE ints cell(ints disparity, ints grey, ints trust) { return disparity | grey << 16 | trust << 24; }
INLINE ints disparity_in(ints word) { return word & 0xffff; }
INLINE ints grey_in(ints word) { return word >> 16 & 255; }
INLINE ints trust_in(ints word) { return word >> 24; }

// The cells that lie `dx` and `dy` from (x, y). A step that would leave the level is not taken.
INLINE ints cells_near(global const int *cells, Level level, int x, int y, int dx, int dy, const int which) {
    cells += cell_at(level, x, (uint)(y + dy) < (uint)level.height ? y + dy : y);
    ints column = x + (which == PARENTS ? LANE >> 1 : LANE) + dx;
#if LANES == 1
    return cells[(uint)column < (uint)level.width ? dx : 0];
#else
    return column >= 0 && column < level.width ? load_cells(cells + dx, which) : load_cells(cells, which);
#endif
}

// The first and the second of each two cells in a row.
INLINE void load_pairs(ints pair[2], global const int *first) {
#if LANES == 1
    int2 both = *(global const int2 *)first;
    pair[0] = both.x, pair[1] = both.y;
#else
    int16 both = UNALIGNED(global const, int16, first);
    pair[0] = both.even, pair[1] = both.odd;
#endif
}

// The 2x2 cells of `finer` below (x, y). One that does not exist is its sibling.
INLINE void load_children(ints children[4], global const int *plane, Level finer, int x, int y) {
    UNROLLED for (int row = 0; row < 2; row++) {
        load_pairs(children + 2 * row, plane + cell_at(finer, 2 * x, min(2 * y + row, finer.height - 1)));
        children[2 * row + 1] = 2 * (x + LANE) + 1 < finer.width ? children[2 * row + 1] : children[2 * row];
    }
}

// PoCL takes `abs` and `clamp` apart lane by lane.
INLINE ints magnitude(ints value) { return max(value, -value); }
INLINE ints limited(ints value, int low, int high) { return min(max(value, (ints)(low)), (ints)(high)); }
INLINE ints with_sign_of(ints sign, ints value) { return sign < 0 ? -value : value; }
INLINE ints in_range(Geometry g, ints disparity) { return limited(disparity, 0, 16 * (STEP * g.range - 1)); }

// Eight steps for each doubling of |value| + 8, up to 63. A float's bits are that logarithm.
INLINE ints log_size(ints value) {
    return min((VECTOR(as_int)(fabs(convert(float, value)) + 8) - 0x41000000) >> 20, (ints)(63));
}

INLINE ints signed_log(ints value) { return with_sign_of(value, log_size(value)); }
