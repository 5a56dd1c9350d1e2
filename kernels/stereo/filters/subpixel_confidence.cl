// ZNCC's subpixel disparity and confidence score for each pixel, from 5x5 taps.
//
// The disparity is the mean of the nearby matches on the same surface, each weighted by how sharply
// it is placed. The score is 128 plus 16 times the log-odds of being within 2 px: a weighted sum
// of features of the taps, plus the region's score.
//
// A work-item takes LANES pixels.

// See `LocalTerms` in src/stereo/confidence.rs.
typedef struct { int support, conflict, margin, likeness, roughness, own_margin, outside_view, bias; } LocalWeights;

kernel void subpixel_confidence(global const short *restrict smooth, global const short *restrict kept,
                                global const short *restrict evidence, global const short *restrict guide,
                                global const short *restrict reasons, global const RegionScore *restrict regions,
                                global int *restrict estimates, Geometry g, LocalWeights weights, PROOF) {
    FOR_PIXELS(g.width, g.height) {
        int here = at(g, x, y);
        shorts own = load(smooth + here), grey = load(guide + here);
        shorts likenesses = ALL(0), support = ALL(0), conflict = ALL(0), margins = ALL(0), roughness = ALL(0);
        shorts contrast = ALL(0), slopes = ALL(0), shifts = ALL(0);
        UNROLLED for (int tap = 0; tap < 25; tap++) {
            int there = here + tap_offset(g, tap, SPACING);
            shorts other = load(smooth + there), other_grey = load(guide + there), found = load(evidence + there);
            // Steps and shifts are counted from the lowest that is accepted, which saves their signs.
            shorts step = load(kept + there) - (own - ALL(AGREEMENT));
            shorts weight = likeness(grey, other_grey, SUPPORT_REACH) >> 7;
            shorts margin = when(from_zero_to(2 * AGREEMENT, step), found >> 9);
            shorts gap = when(other >= ALL(0), min(apart(other, own), ALL(AGREEMENT + 1)));
            likenesses += weight;
            support += weight * margin;
            conflict += when(gap > ALL(AGREEMENT), weight);
            margins += margin;
            roughness += gap;
            contrast += when(other_grey < ALL(NO_GREY), apart(grey, other_grey));

            shorts shift = (step << 4) + (found & ALL(31)) + ALL(SAME_SURFACE - MAX_SHIFT - 16 * AGREEMENT);
            shorts slope = when(from_zero_to(2 * SAME_SURFACE, shift), found >> 5 & ALL(15));
            slopes += slope;
            shifts += slope * shift;
        }

        ints weighed = widen(max(slopes, ALL(1))), alike = widen(max(likenesses, ALL(1)));
        ints shift = widen(slopes) > 0 ? quotients(2 * widen(shifts) + weighed, 2 * weighed) - SAME_SURFACE : (ints)(0);
        ints disparity = clamp(16 * widen(own) + shift, (ints)(0), (ints)(16 * (g.range - 1)));

        shorts reason = load(reasons + here);
        reason = reason == ALL(MEASURED) && apart(load(kept + here), own) > ALL(AGREEMENT) ? ALL(SPECKLE) : reason;
        shorts column = ALL(x - g.min_disparity) + narrow(LANE) - own;
        RegionScore region = regions[region_at(g, x, y)];
        shorts own_margin = when(reason == ALL(MEASURED), (load(evidence + here) >> 9) << 2);
        shorts unseen = when(column < ALL(0) || column >= ALL(g.image_width), ALL(256));
        ints odds = weights.support * quotients(8 * widen(support), alike) +
                    weights.conflict * quotients(256 * widen(conflict), alike) + weights.margin * widen(margins >> 2) +
                    weights.likeness * widen(likenesses >> 2) + weights.roughness * widen(roughness << 2) +
                    weights.own_margin * widen(own_margin) + weights.outside_view * widen(unseen) + weights.bias +
                    region.log_odds;
        ints score = widen(own) < 0 ? (ints)(0) : clamp(128 + (odds >> WEIGHT_BITS), (ints)(0), (ints)(255));

        shorts blank = when(contrast <= ALL(BLANK_CONTRAST), ALL(1));
        shorts mismatched = when(reason == ALL(AMBIGUOUS) || reason == ALL(SPECKLE) || reason == ALL(OCCLUDED) ||
                                (reason == ALL(MEASURED) && contrast == ALL(0)), ALL(1));
        shorts cause = reason == ALL(MEASURED) ? ALL(LOW_CONFIDENCE) : reason;
        reason = (blank & mismatched) > ALL(0) ? ALL(TEXTURELESS) : reason;
        if (region.cause != MEASURED) cause = cause == ALL(MASKED) ? cause : ALL(region.cause);
        cause = blank > ALL(0) && cause != ALL(MASKED) && cause != ALL(OUTSIDE_VIEW) && cause != ALL(TOO_NEAR)
                    ? ALL(TEXTURELESS) : cause;
        disparity = widen(own) < 0 ? (ints)(NO_DISPARITY) : disparity;
        store_ints(estimates + here, estimate(disparity, score, widen(reason), widen(cause)));
    }
    PROVE;
}
