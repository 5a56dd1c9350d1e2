// What the GPU's and the CPU's semi-global matchers share.
//
// Along each of four paths, a cell's path cost is its matching cost plus a penalty, 0..P2, for
// the cheapest way to get there. Only the penalties are stored, as rounded quarters (0..15):
// a quarter of the four paths' sum is then the matching cost plus those, 0..92. Matching costs
// are cheaper to count again than to store.
//
// Neighbouring lines may split the work. With SHARED_ROWS of 2, the first of two rows has the
// rightward path and the second the leftward one, and both use both. With SHARED_COLUMNS of 2, a
// column counts its own path twice, since its neighbour's would erase a pole.
// A row is cut into pieces that do not wait for each other; a path starts LEAD_IN points before
// its piece.
//
// Everything fits 7 bits. Path costs carry a constant ROUNDING and are at most 95, a cell past
// the range holds BEYOND, and P1 is at most 31.

#define ROUNDING 2
#define BEYOND 96
#define WORST_SUM 127

// `p1_ground` is P1 for the step that the ground makes from row to row.
typedef struct { int p1, p1_ground, p2; } Penalties;

static int jump_penalty(Penalties penalties, int grey, int previous_grey) {
    int edge = abs(grey - previous_grey);
    return max(min(penalties.p2 + P2_PLATEAU - P2_SLOPE * edge, penalties.p2), penalties.p1);
}

// The cost of a match outside the right image: worse than a good one, better than chance.
static int unseen_cost(uint trusted) { return (UNSEEN_COST * popcount(trusted) + 16) >> 5; }

static int row_paths(int rows) { return (rows + SHARED_ROWS - 1) / SHARED_ROWS; }
static int column_paths(Geometry g) { return (g.width + SHARED_COLUMNS - 1) / SHARED_COLUMNS; }

// The line that a forward or a backward path takes, of the `share` that use it.
static int line_taken(int path, int share, bool backward, int lines) { return min(share * path + (backward ? share - 1 : 0), lines - 1); }

// The rows whose penalties fit the volume. A vertical path leaves its costs in a slot of
// `carries` for the next band: slot 0 going down, and slot `number` going up, which a prepass
// from the bottom has filled.
typedef struct { int first_row, rows, number, is_prepass; } Band;

// The slot that a vertical path resumes from, or -1 at the image's edge.
static int slot_before(Geometry g, Band band, bool up) {
    if (up) return band.first_row + band.rows < g.height ? band.number + 1 : -1;
    return band.number > 0 ? 0 : -1;
}

static int slot_after(Geometry g, Band band, bool up) {
    if (up) return band.is_prepass ? band.number : -1;
    return band.first_row + band.rows < g.height ? 0 : -1;
}
