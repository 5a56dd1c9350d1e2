// The subpixel disparity and the confidence score of each grid point, from 5x5 taps.
//
// The disparity is the mean of the nearby matches on the same surface, each weighted by how sharply
// it is placed. The score is 128 plus 16 times the log-odds of being within 2 px: a weighted sum
// of what the taps say, and of the region's verdict.
//
// An estimate holds, from its lowest bit: the disparity in sixteenths, or NO_DISPARITY (16 bits);
// the score (8); why the point is not measured (4); and the likely cause of a low score (4).
// A work-item takes LANES grid points.
kernel void estimate(global const short *restrict smooth, global const short *restrict kept,
                     global const short *restrict evidence, global const short *restrict guide,
                     global const short *restrict reasons, global const int *restrict verdicts,
                     global int *restrict estimates, int8 geometry, int8 weights) {
    Geometry g = unpack(geometry);
    int x = LANES * get_global_id(0), y = get_global_id(1), here = at(g, x, y);
    if (x >= g.width || y >= g.height) return;

    Lanes own = load(smooth + here), grey = load(guide + here);
    Lanes likenesses = ALL(0), support = ALL(0), conflict = ALL(0), margins = ALL(0), roughness = ALL(0);
    Lanes contrast = ALL(0), slopes = ALL(0), shifts = ALL(0);
    UNROLLED for (int tap = 0; tap < 25; tap++) {
        int there = here + tap_offset(g, tap, SPACING);
        Lanes other = load(smooth + there), other_grey = load(guide + there), found = load(evidence + there);
        // Steps and shifts are counted from the lowest that is accepted, which saves their signs.
        Lanes step = load(kept + there) - (own - ALL(AGREEMENT));
        Lanes weight = likeness(grey, other_grey, SUPPORT_REACH) >> 7;
        Lanes margin = when(from_zero_to(2 * AGREEMENT, step), found >> 9);
        Lanes gap = when(other >= ALL(0), min(apart(other, own), ALL(AGREEMENT + 1)));
        likenesses += weight;
        support += weight * margin;
        conflict += when(gap > ALL(AGREEMENT), weight);
        margins += margin;
        roughness += gap;
        contrast += when(other_grey < ALL(NO_GREY), apart(grey, other_grey));

        Lanes shift = (step << 4) + (found & ALL(31)) + ALL(SAME_SURFACE - MAX_SHIFT - 16 * AGREEMENT);
        Lanes slope = when(from_zero_to(2 * SAME_SURFACE, shift), found >> 5 & ALL(15));
        slopes += slope;
        shifts += slope * shift;
    }

    Wide weighed = widen(max(slopes, ALL(1))), alike = widen(max(likenesses, ALL(1)));
    Wide shift = widen(slopes) > 0 ? quotients(2 * widen(shifts) + weighed, 2 * weighed) - SAME_SURFACE : (Wide)(0);
    Wide disparity = clamp(16 * widen(own) + shift, (Wide)(0), (Wide)(16 * (g.range - 1)));

    Lanes reason = load(reasons + here);
    reason = reason == ALL(MEASURED) && apart(load(kept + here), own) > ALL(AGREEMENT) ? ALL(SPECKLE) : reason;
    Lanes column = ALL(STRIDE * x - g.min_disparity) + ALL(STRIDE) * LANE_NUMBERS - own;
    int verdict = verdicts[y / REGION * ((g.width + REGION - 1) / REGION) + x / REGION];
    Wide odds = weights.s0 * quotients(8 * widen(support), alike) + weights.s1 * quotients(256 * widen(conflict), alike) +
                weights.s2 * widen(margins >> 2) + weights.s3 * widen(likenesses >> 2) + weights.s4 * widen(roughness << 2) +
                weights.s5 * widen(when(reason == ALL(MEASURED), (load(evidence + here) >> 9) << 2)) +
                weights.s6 * widen(when(column < ALL(0) || column >= ALL(g.image_width), ALL(256))) + weights.s7 + (verdict >> 4);
    Wide score = widen(own) < 0 ? (Wide)(0) : clamp(128 + (odds >> WEIGHT_BITS), (Wide)(0), (Wide)(255));

    Lanes blank = when(contrast <= ALL(BLANK_CONTRAST), ALL(1));
    Lanes mismatched = when(reason == ALL(AMBIGUOUS) || reason == ALL(SPECKLE) || reason == ALL(OCCLUDED) ||
                            (reason == ALL(MEASURED) && contrast == ALL(0)), ALL(1));
    Lanes cause = reason == ALL(MEASURED) ? ALL(LOW_CONFIDENCE) : reason;
    reason = (blank & mismatched) > ALL(0) ? ALL(TEXTURELESS) : reason;
    if ((verdict & 15) != MEASURED) cause = cause == ALL(MASKED) ? cause : ALL(verdict & 15);
    cause = blank > ALL(0) && cause != ALL(MASKED) && cause != ALL(OUTSIDE_VIEW) && cause != ALL(TOO_NEAR) ? ALL(TEXTURELESS) : cause;
    disparity = widen(own) < 0 ? (Wide)(NO_DISPARITY) : disparity;
    store_wide(estimates + here, disparity | score << 16 | widen(reason) << 24 | widen(cause) << 28);
}
