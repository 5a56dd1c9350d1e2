// The left-right check, and what the later stages need to know of a match that passes it.
// One work-item a grid point, or on a CPU a row.

static int middle(int a, int b, int c) { return max(min(a, b), min(max(a, b), c)); }

// A winner with the median index of its 3x3 neighbourhood. The edge point repeats.
static uint median_of_nine(global const uint *winners, Geometry g, int x, int y) {
    int low = 0, high = INT_MAX, middles[3];
    UNROLLED for (int i = 0; i < 3; i++) {
        global const uint *row = winners + at(g, 0, clamp(y + i - 1, 0, g.height - 1));
        int a = index_of(row[max(x - 1, 0)]), b = index_of(row[x]), c = index_of(row[min(x + 1, g.width - 1)]);
        low = max(low, min(a, min(b, c)));
        high = min(high, max(a, max(b, c)));
        middles[i] = middle(a, b, c);
    }
    int index = middle(low, high, middle(middles[0], middles[1], middles[2]));
    return winner(strength_of(winners[at(g, x, y)]), index);
}

// Where each view had a pass of its own: takes the 3x3 median of both, and mirrors the right one back.
kernel void merge_views(global const uint *restrict own, global const uint *restrict mirrored,
                        global uint *restrict winners, global uint *restrict right_view, Geometry g, PROOF) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < g.width && y < g.height) {
        winners[at(g, x, y)] = median_of_nine(own, g, x, y);
        right_view[at(g, x, y)] = winner(1, index_of(median_of_nine(mirrored, g, g.width - 1 - x, y)));
    }
    PROVE;
}

// Whether a descriptor's window reaches past the raw image. `upright` leads through the upright mask.
static bool touches(global const uchar *outside, Geometry g, Strides upright, int column, int row) {
    if (!outside) return false;
    int left = max(column - 2, 0) * upright.column, right = min(column + 2, g.image_width - 1) * upright.column;
    int top = max(row - 2, 0) * upright.row, bottom = min(row + 2, g.image_height - 1) * upright.row;
    return outside[top + left] | outside[top + right] | outside[bottom + left] | outside[bottom + right];
}

// A margin is a winner's strength less `margin_floor`, shifted right by `margin_shift`.
typedef struct { int max_difference, min_margin, margin_floor, margin_shift; } CheckLimits;

// `checked` gets the index or the reason against it. `evidence` gets, from its lowest bit: the
// subpixel shift in sixteenths plus MAX_SHIFT (5 bits), how steeply the cost rises beside the match
// (4 bits), and the margin (6 bits). The shift is the tip of a V through three raw costs; smoothed
// costs would pull it towards whole pixels.
kernel void left_right_check(global const uint *restrict winners, global const uint *restrict right_view,
                             global const uint2 *restrict left, global const uint *restrict right,
                             global const uchar *mask, global const uchar *left_outside,
                             global const uchar *right_outside, global short *restrict checked,
                             global short *restrict evidence, Geometry g, Strides upright, CheckLimits limits, PROOF) {
    int y = get_global_id(1);
    if (y < g.height) {
        FOR_COLUMNS(x, g.width) {
            int here = at(g, x, y);
            int index = index_of(winners[here]), column = seen_at(g, x, index);
            int margin = clamp((strength_of(winners[here]) - limits.margin_floor) >> limits.margin_shift, 0, MAX_MARGIN);
            int pixel = STRIDE * (x * upright.column + y * upright.row);

            bool bracketed = column >= 1 && column < g.image_width - 1;
            int reason = MEASURED;
            if ((mask && mask[pixel]) || (left_outside && left_outside[pixel])) reason = MASKED;
            else if (!bracketed || touches(left_outside, g, upright, STRIDE * x, STRIDE * y) ||
                     touches(right_outside, g, upright, column, STRIDE * y)) reason = OUTSIDE_VIEW;
            else if ((int)abs(index_of(right_view[at(g, column / STRIDE, y)]) - index) > limits.max_difference)
                reason = OCCLUDED;
            else if (margin < limits.min_margin) reason = AMBIGUOUS;
            checked[here] = reason == MEASURED ? index : rejected(reason);

            global const uint *seen = right + right_at(g, column, y);
            uint own = left[here].x;
            int below = popcount(own ^ seen[1]), cost = popcount(own ^ seen[0]), above = popcount(own ^ seen[-1]);
            int slope = max(below, above) - cost, run = max(slope, 1);
            int shift = min(quotient(16 * abs(below - above) + run, 2 * run), MAX_SHIFT);
            int found = (MAX_SHIFT + (below > above ? shift : -shift)) | clamp(slope, 0, MAX_SLOPE) << 5 | margin << 9;
            evidence[here] = bracketed ? found : 0;
        }
    }
    PROVE;
}
