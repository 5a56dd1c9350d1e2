// The left-right check, and what the later stages need to know of a match that passes it.
// One work-item a grid point, or on a CPU a row.

// Where the right view had a pass of its own, as the left view of the mirrored pair: mirrors it back.
kernel void mirror_winners(global const uint *restrict mirrored, global uint *restrict right_view, Geometry g, PROOF) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < g.width && y < g.height) right_view[at(g, x, y)] = winner(1, index_of(mirrored[at(g, g.width - 1 - x, y)]));
    PROVE;
}

// Whether a descriptor's window reaches past the raw image. `upright` leads through the upright mask.
static bool touches(global const uchar *outside, Geometry g, Strides upright, int column, int row) {
    if (!outside) return false;
    int left = max(column - 2, 0) * upright.column, right = min(column + 1 + STRIDE, g.image_width - 1) * upright.column;
    int top = max(row - 2, 0) * upright.row, bottom = min(row + 1 + STRIDE, g.image_height - 1) * upright.row;
    return outside[top + left] | outside[top + right] | outside[bottom + left] | outside[bottom + right];
}

// A margin is a winner's strength less `margin_floor`, shifted right by `margin_shift`.
typedef struct { int max_difference, min_margin, margin_floor, margin_shift; } CheckLimits;

// `checked` gets the index or the reason against it. `evidence`, which may be null, gets from its lowest bit: the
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

            bool bracketed = column >= 1 && column < g.right_width - 1;
            int reason = MEASURED;
            if ((mask && mask[pixel]) || (left_outside && left_outside[pixel])) reason = MASKED;
            else if (!bracketed || touches(left_outside, g, upright, STRIDE * x, STRIDE * y) ||
                     touches(right_outside, g, upright, pixel_of(g, column, y), STRIDE * y)) reason = OUTSIDE_VIEW;
            else if ((int)abs(index_of(right_view[at(g, column / COLUMNS, y)]) - index) > limits.max_difference)
                reason = OCCLUDED;
            else if (margin < limits.min_margin) reason = AMBIGUOUS;
            checked[here] = reason == MEASURED ? index : rejected(reason);

            if (evidence) {
                global const uint *seen = right + right_at(g, column, y);
                uint own = left[here].x;
                int below = popcount(own ^ seen[1]), cost = popcount(own ^ seen[0]), above = popcount(own ^ seen[-1]);
                int slope = max(below, above) - cost, run = max(slope, 1);
                int shift = min(quotient(16 * abs(below - above) + run, 2 * run), MAX_SHIFT);
                int found = (MAX_SHIFT + (below > above ? shift : -shift)) | clamp(slope, 0, MAX_SLOPE) << 5 | margin << 9;
                evidence[here] = bracketed ? found : 0;
            }
        }
    }
    PROVE;
}
