// What each grid point is, once its disparity is decided: its score, whether it is measured, and why not.

// The planes that the matcher left. `refilled` is null unless the user chose another fill.
typedef struct {
    global const int *right_view;
    global const short *kept, *guide, *filled, *refilled;
} Matches;

// A score, a reason and a cause: the high half of an estimate.
INLINE ints verdict(ints score, ints reason, ints cause) { return score | reason << 8 | cause << 12; }
INLINE ints score_in(ints word) { return word & 255; }
INLINE ints cause_in(ints word) { return word >> 12; }

// Whether the right camera saw this disparity's match at one of the 3x3 points, whose descriptors
// all cover this one. Also sums their differences in grey from the middle.
INLINE ints has_support(Matches m, Geometry g, Points p, ints disparity, ints grey, ints *contrast) {
    ints least = 0xffff;
    *contrast = 0;
    UNROLLED for (int i = 0; i < 9; i++) {
        int dx = i % 3 - 1, dy = i / 3 - 1;
        least = min(least, magnitude(disparity_of(near_points(m.kept, g, p, dx, dy), p.y + dy) - disparity));
        ints other = near_points(m.guide, g, p, dx, dy);
        *contrast += other == NO_GREY ? (ints)(0) : magnitude(other - grey);
    }
    return least <= ONE_SURFACE ? (ints)(1) : (ints)(0);
}

// What a point gains for lying on a thin upright thing that the rows above and below it match too.
// Those matches also count as its support.
INLINE ints pole_bonus(Matches m, Geometry g, Points p, ints disparity) {
    ints lead = lead_at(m.filled, g, p, disparity);
    if (!any_lane(lead > ONE_SLOPE)) return 0;
    return lead > ONE_SLOPE ? POLE_BONUS * max(rows_matching(m.kept, g, p, disparity) - POLE_CHANCE, (ints)(0)) : (ints)(0);
}

// `said` are the network's logits, in sixteenths, that the point is right, nearer than the range, and
// further. A point that is not measured takes its `disparity` from the refilled plane, if there is one.
INLINE ints judge(Matches m, RegionScore region, Geometry g, Points p, const ints said[3], ints grey, ints *disparity) {
    ints contrast, is_supported = has_support(m, g, p, *disparity, grey, &contrast), bonus = pole_bonus(m, g, p, *disparity);
    ints mark = near_points(m.kept, g, p, 0, 0), column = column_at(g, p, *disparity);
    ints reason = mark >= 0 ? (ints)(SPECKLE) : VOID - mark;
    reason = contrast <= BLANK_POINTS && reason != OUTSIDE_VIEW ? (ints)(TEXTURELESS) : reason;
    ints is_hidden = occlusion_at(m.right_view, g, p, *disparity) > HIDDEN ? (ints)(1) : (ints)(0);
    reason = is_hidden > 0 && contrast > BLANK_POINTS ? (ints)(OCCLUDED) : reason;
    reason = is_supported + bonus > 0 && contrast > 0 && (mark >= 0 || is_hidden == 0) ? (ints)(MEASURED) : reason;
    reason = column < 0 || column >= g.right_width ? (ints)(OUTSIDE_VIEW) : reason;

    // In a region that is in doubt, what looks like a pole is likely a fence's alias.
    ints score = limited(128 + said[0] + (region.log_odds ? region.log_odds - bonus : bonus), 0, 255);
    ints cause = reason == MEASURED ? (ints)(LOW_CONFIDENCE) : reason;
    if (region.cause != MEASURED) cause = region.cause;
    cause = contrast <= BLANK_POINTS ? (ints)(TEXTURELESS) : cause;
    cause = said[2] >= OUT_OF_RANGE ? (ints)(TOO_FAR) : cause;
    cause = said[1] >= OUT_OF_RANGE ? (ints)(TOO_NEAR) : cause;
    if (m.refilled) {
        ints index = near_points(m.refilled, g, p, 0, 0);
        *disparity = reason == MEASURED ? *disparity : index < 0 ? (ints)(NO_DISPARITY) : in_range(g, disparity_of(index, p.y));
    }
    return mark == rejected(MASKED) ? verdict((ints)(0), reason, (ints)(MASKED)) : verdict(score, reason, cause);
}
