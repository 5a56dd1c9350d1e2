// What all stereo kernels share.
//
// Matching runs on a grid of every STRIDE-th pixel in both directions, but always searches whole
// pixels of the full image. A disparity is kept as its index in the range, 0 for `min_disparity`.
//
// A plane holds one value for each grid point, at `at(g, x, y)`. Around them lie APRON rows and
// GAP columns that keep the value they were made with, so 5x5 taps need no bounds checks.

typedef struct {
    int width, height;              // of the grid
    int pitch;                      // of a plane
    int image_width, image_height;
    int min_disparity, range;
    int guard;                      // spare right descriptors before the first row and after the last
} Geometry;

// A walk through an image that may be transposed or mirrored.
typedef struct { int origin, column, row; } Strides;

static int offset_of(Strides strides, int x, int y) { return strides.origin + x * strides.column + y * strides.row; }

static int at(Geometry g, int x, int y) { return (y + APRON) * g.pitch + GAP + x; }

// Right descriptors exist for every image column of a grid row. A search may run past a row's
// ends, into the next row or the guard; what it finds there is not used.
static int right_at(Geometry g, int column, int y) { return g.guard + y * STRIDE * g.pitch + column; }

// The right image's column that grid column x sees at a disparity index.
static int seen_at(Geometry g, int x, int index) { return STRIDE * x - g.min_disparity - index; }

static bool in_view(Geometry g, int column) { return (uint)column < (uint)g.image_width; }

// A winner is an index below its strength, so the stronger of two is the larger word. 0 is none.
static uint winner(int strength, int index) { return strength << INDEX_BITS | index; }
static int index_of(uint word) { return word & ((1 << INDEX_BITS) - 1); }
static int strength_of(uint word) { return word >> INDEX_BITS; }

// A map of indices marks a point that has none by a reason, further from any index than any
// tolerance. The apron holds VOID.
static int rejected(int reason) { return VOID - reason; }
static int reason_of(int mark) { return VOID - mark; }

// A left descriptor is the descriptor, then the census bits to trust below the pixel's grey.
static uint trusted_bits(uint2 left) { return left.y | ~0u << CENSUS_BITS; }
static int grey_of(uint2 left) { return left.y >> 24; }
