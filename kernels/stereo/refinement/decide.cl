// Each cell decides between the proposal, its own disparity and, on level 0, the matcher's winner.
// The last decision on level 0 also says what each point is.

// The outputs of the head. The logits of the last three are in sixteenths.
enum { KEEP_OWN, TAKE_WINNER, CORRECTION, STEP_GAIN, TRUST, IS_RIGHT, IS_NEARER, IS_FURTHER };

// Whether the right camera saw this disparity's match at one of the 3x3 points, whose descriptors
// all cover this one. Also sums their differences in grey from the middle.
INLINE ints has_support(global const short *kept, global const short *guide, Geometry g, Points p, ints disparity, ints grey, ints *contrast) {
    ints least = 0xffff;
    *contrast = 0;
    UNROLLED for (int i = 0; i < 9; i++) {
        int dx = i % 3 - 1, dy = i / 3 - 1;
        least = min(least, magnitude(disparity_of(near_points(short, kept, g, p, dx, dy), p.y + dy) - disparity));
        ints other = near_points(short, guide, g, p, dx, dy);
        *contrast += other == NO_GREY ? (ints)(0) : magnitude(other - grey);
    }
    return least <= ONE_SURFACE ? (ints)(1) : (ints)(0);
}

// What a point gains for lying on a thin upright thing that the rows above and below it match too.
// The network sees too few rows to be sure of that. Those matches also count as its support.
INLINE ints pole_bonus(global const short *kept, global const short *filled, Geometry g, Points p, ints disparity) {
    ints beside = max(near_points(short, filled, g, p, -POLE_WIDTH, 0), near_points(short, filled, g, p, POLE_WIDTH, 0));
    ints lead = disparity - disparity_of(beside, p.y), rows = -POLE_CHANCE;
    if (!any_lane(lead > ONE_SLOPE)) return 0;
    UNROLLED for (int dy = -APRON; dy <= APRON; dy++) {
        ints match = disparity_of(near_points(short, kept, g, p, 0, dy), p.y + dy);
        rows += magnitude(match - disparity) < ONE_SURFACE ? (ints)(1) : (ints)(0);
    }
    return lead > ONE_SLOPE ? POLE_BONUS * max(rows, (ints)(0)) : (ints)(0);
}

// `verdicts` are null but for the last decision, and get the high half of an estimate. A point that
// is not measured takes its index from `filled`, if that `is_refilled`. `causes` get the cause at
// each region's first point, for the warnings.
kernel void decide(global const int *restrict winners, global const short *restrict evidence,
                   global const int *restrict right_view, global const short *restrict kept,
                   global const short *restrict guide, global const short *restrict filled,
                   global const RegionScore *restrict regions, global const int *restrict proposals,
                   global const int *restrict activations, global int *restrict cells, global int *restrict verdicts,
                   global int *restrict causes, global const int4 *restrict weights, Geometry g, Level level,
                   Layer head, int is_refilled, PROOF) {
    FOR_PIXELS(level.width, level.height) {
        int here = cell_at(level, x, y);
        ints said[8];
        Rows rows = rows_of(weights, head);
        start_sums(said, &rows);
        add_cells(said, &rows, activations + here, level, NEIGHBOURS);
        finish_head(said, head);

        Points p = middle_of(g, 0, x, y);
        ints own = load_cells(cells + here, NEIGHBOURS), proposal = load_cells(proposals + here, NEIGHBOURS), candidates[3], logits[3];
        ints moved = (said[CORRECTION] * (1 << level.number) >> 1) + ((said[STEP_GAIN] * (proposal >> 16) + 8) >> 4);
        candidates[0] = in_range(g, disparity_in(proposal) + moved), logits[0] = 0;
        candidates[1] = disparity_in(own), logits[1] = said[KEEP_OWN];
        candidates[2] = candidates[1], logits[2] = said[TAKE_WINNER];
        if (level.number == 0) candidates[2] = in_range(g, winner_at(winners, evidence, g, p));
        ints disparity = choose(candidates, logits, 3, ONE_SURFACE).disparity;

        if (verdicts) {
            ints contrast, is_supported = has_support(kept, guide, g, p, disparity, grey_in(own), &contrast);
            ints bonus = pole_bonus(kept, filled, g, p, disparity);
            ints mark = near_points(short, kept, g, p, 0, 0), column = column_at(g, p, disparity);
            ints reason = mark >= 0 ? (ints)(SPECKLE) : VOID - mark;
            reason = contrast <= BLANK_POINTS && reason != OUTSIDE_VIEW ? (ints)(TEXTURELESS) : reason;
            ints is_hidden = occlusion_at(right_view, g, p, disparity) > HIDDEN ? (ints)(1) : (ints)(0);
            reason = is_hidden > 0 && contrast > BLANK_POINTS ? (ints)(OCCLUDED) : reason;
            reason = is_supported + bonus > 0 && contrast > 0 && (mark >= 0 || is_hidden == 0) ? (ints)(MEASURED) : reason;
            reason = column < 0 || column >= g.right_width ? (ints)(OUTSIDE_VIEW) : reason;

            // In a region that is in doubt, what looks like a pole is likely a fence's alias.
            int region = region_at(g, x, y), doubt = regions[region].log_odds;
            ints score = limited(128 + said[IS_RIGHT] + (doubt ? doubt - bonus : bonus), 0, 255);
            ints cause = reason == MEASURED ? (ints)(LOW_CONFIDENCE) : reason;
            if (regions[region].cause != MEASURED) cause = regions[region].cause;
            cause = contrast <= BLANK_POINTS ? (ints)(TEXTURELESS) : cause;
            cause = said[IS_FURTHER] >= OUT_OF_RANGE ? (ints)(TOO_FAR) : cause;
            cause = said[IS_NEARER] >= OUT_OF_RANGE ? (ints)(TOO_NEAR) : cause;
            if (is_refilled) {
                ints index = near_points(short, filled, g, p, 0, 0);
                disparity = reason == MEASURED ? disparity : index < 0 ? (ints)(NO_DISPARITY) : in_range(g, disparity_of(index, y));
            }
            cause = mark == rejected(MASKED) ? (ints)(MASKED) : cause;
            score = mark == rejected(MASKED) ? (ints)(0) : score;
            store_cells(verdicts + here, level, x, score | reason << 8 | cause << 12);
            if (x % REGION == 0 && y % REGION == 0) causes[region] = FIRST_LANE(score < 128 ? cause : (ints)(MEASURED));
        }
        store_cells(cells + here, level, x, cell(disparity, grey_in(own), said[TRUST]));
    }
    PROVE;
}
