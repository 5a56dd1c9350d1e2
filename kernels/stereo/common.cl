// What all stereo kernels share.
//
// Matching runs on a grid of every STRIDE-th pixel in both directions, and tries every STEP-th
// disparity. A disparity is kept as its index in the range, 0 for `min_disparity`.
//
// A plane holds one value for each grid point, at `at(g, x, y)`. Around them lie APRON rows and
// GAP columns that keep the value they were made with, so 5x5 taps need no bounds checks.

typedef struct {
    int width, height;              // of the grid
    int pitch;                      // of a plane
    int image_width, image_height;
    int min_disparity;              // in pixels
    int right_width;                // descriptors in a row of the right image
    int first_index, range;         // in steps
    int guard;                      // spare right descriptors before the first row and after the last
} Geometry;

// A walk through an image that may be transposed or mirrored.
typedef struct { int origin, column, row; } Strides;

static int offset_of(Strides strides, int x, int y) { return strides.origin + x * strides.column + y * strides.row; }

static int at(Geometry g, int x, int y) { return (y + APRON) * g.pitch + GAP + x; }

// A grid row has a right descriptor for every STEP-th pixel, so COLUMNS for each point. A search may
// run past a row's ends, into the next row or the guard; what it finds there is not used.
#define COLUMNS (STRIDE / STEP)
static int right_at(Geometry g, int column, int y) { return g.guard + y * COLUMNS * g.pitch + column; }

// The right column that grid column x sees at a disparity index.
static int seen_at(Geometry g, int x, int index) { return COLUMNS * x - g.first_index - index; }

static bool in_view(Geometry g, int column) { return (uint)column < (uint)g.right_width; }

// Rows take turns at the disparities that a STEP leaves out, so that a thin pole matches exactly in
// some. Index i of row y stands for `min_disparity` + STEP * i + stagger(y).
static int stagger(int y) { return y & (STEP - 1); }
static int pixel_of(Geometry g, int column, int y) { return STEP * (column + g.first_index) - g.min_disparity - stagger(y); }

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

// What is found out about a pixel: its disparity in sixteenths or NO_DISPARITY, its score, why it is
// not measured, and the likely cause of a low score.
#define estimate(disparity, score, reason, cause) ((disparity) | (score) << 16 | (reason) << 24 | (cause) << 28)

// What `region_features` finds. Each is from 0 to 255.
typedef struct __attribute__((aligned(8))) {
    uchar nearer, further;  // how much better the region matches outside the range
    uchar holes;            // its share of them
    uchar weakness;         // how little its matches stand out from the disparities around them
    uchar blankness;        // how nearly its grey is one smooth ramp
    uchar repetition;       // how clearly its matches repeat at another disparity
    ushort padding;
} RegionFeatures;

// A region's share of the confidence, and the status that would explain a low one.
typedef struct { int log_odds, cause; } RegionScore;

static int region_at(Geometry g, int x, int y) { return y / REGION * ((g.width + REGION - 1) / REGION) + x / REGION; }
