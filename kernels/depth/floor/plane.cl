// Finds the floor's plane: RANSAC on a grid of points, then least squares. It does so within each of
// two gates: near the floor that is being followed, and wherever a floor could be.
//
// A plane p holds the points with p.X = 1, so on a ray it has the inverse depth p.ray. Stereo's
// error is the same at every inverse depth, which makes that the quantity to fit.

#define POINTS (COLUMNS * ROWS)

typedef struct { Level fallback; Vector up; float min_cosine, min_height, max_height, likely_height, anchoring, min_reach; int min_support; } Gate;
typedef struct { Gate followed, anywhere; } Gates;

// From the view's lowest row upwards. `w` is the inverse depth, or 0 for none, and `error` its
// standard deviation. `edge` is the first row that is mostly in view, and `lowest` the first with depths.
typedef struct { float x[POINTS], y[POINTS], w[POINTS], error[POINTS]; int edge, lowest; } Points;

// How far up the view a row is. The lowest are close together, for when only a strip of floor shows.
INLINE float place_of(int row) {
    const float even = (row + 0.5f) * ROW_HEIGHT;
    return even * (0.3f + 0.7f * even);
}

// One group of any size. It also clears `votes`.
kernel void sample_floor(VIEW, float max_depth, global Points *restrict points, global uint *restrict votes, PROOF) {
    SHARED int counts[ROWS];
    const int lane = get_local_id(0), lanes = get_local_size(0);
    for (int row = lane; row < ROWS; row += lanes) counts[row] = 0;
    for (int i = lane; i < 2 * HYPOTHESES; i += lanes) votes[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lane; i < POINTS; i += lanes) {
        const float across = (i % COLUMNS + 0.5f) * COLUMN_WIDTH, upward = place_of(i / COLUMNS);
        float x = ray_x(c, across, upward), y = ray_y(c, across, upward);
        const int found = pixel_along(c, rays, &x, &y), pixel = max(found, 0), code = HAS_DEVIATION ? deviation[pixel] : 1;
        const float z = depth[pixel];
        const bool is_measured = (found >= 0) & (code > 0) & (z > 0.0f) & (z < max_depth);
        const float w = is_measured ? inverse(z) : 0.0f;
        points->x[i] = is_measured ? x : 0.0f, points->y[i] = is_measured ? y : 0.0f, points->w[i] = w;
        points->error[i] = code * c.error_per_code + w * c.relative_error;
        atomic_add(counts + i / COLUMNS, is_measured | ((found >= 0) & (code != NEVER_SEEN)) << 8);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        int edge = ROWS - 1, lowest = ROWS - 1;
        for (int row = ROWS - 1; row >= 0; row--) {
            edge = counts[row] >> 8 >= COLUMNS / 2 ? row : edge;
            lowest = (counts[row] & 255) >= COLUMNS / 8 ? row : lowest;
        }
        points->edge = edge, points->lowest = lowest;
    }
    PROVE;
}

INLINE Vector ray_at(global const Points *points, int i) { return vector(points->x[i], points->y[i], 1.0f); }

// The p for which a.p, b.p and c.p are `values`; zero if there is none.
INLINE Vector solve(Vector a, Vector b, Vector c, Vector values) {
    const Vector sum = plus(plus(scaled(outer(b, c), values.x), scaled(outer(c, a), values.y)), scaled(outer(a, b), values.z));
    return scaled(sum, inverse(inner(a, outer(b, c))));
}

// The point of the expected floor under the camera, which rocking does not move.
INLINE Vector foot(Gate gate) { return scaled(gate.up, -0.5f * (gate.min_height + gate.max_height)); }

// The plane through two points of a row, and the foot or a third point above them; or zero.
INLINE Vector hypothesis(global const Points *points, Gate gate, int number) {
    const int row = number / 8, column = 4 * (number % 8) + row % 4;
    const int a = row * COLUMNS + column, b = row * COLUMNS + (column + 7) % COLUMNS;
    const int c = (row + 1 + number % 3) * COLUMNS + (column + 3) % COLUMNS;
    const bool is_anchored = gate.anchoring > 0.0f;
    const Vector w = vector(points->w[a], points->w[b], is_anchored ? 1.0f : points->w[c]);
    const Vector plane = solve(ray_at(points, a), ray_at(points, b), is_anchored ? foot(gate) : ray_at(points, c), w);
    return scaled(plane, w.x > 0.0f && w.y > 0.0f && w.z > 0.0f ? 1.0f : 0.0f);
}

// The camera's height above a plane, or 0 for none.
INLINE float height_above(Vector plane) {
    const float square = inner(plane, plane);
    return square > 1e-6f && square < 1e6f ? inverse_root(square) : 0.0f;
}

// `slack` widens the heights.
INLINE bool admits(Gate gate, Vector plane, float slack) {
    const float height = height_above(plane);
    return height * slack >= gate.min_height && height <= gate.max_height * slack &&
           -inner(plane, gate.up) * height >= gate.min_cosine;
}

// How far a floor is from a plane, as a share of the camera's height.
INLINE float roughness_of(Vector plane) {
    const float share = ROUGHNESS * inverse(height_above(plane));
    return share > CAMBER ? share : CAMBER;
}

// By how much a point's inverse depth exceeds that of the plane (a, b, c), and by how much it may.
INLINE float residual(global const Points *points, int i, float a, float b, float c) {
    return points->w[i] - (a * points->x[i] + b * points->y[i] + c);
}
INLINE float tolerance(global const Points *points, int i, float roughness) {
    return points->w[i] * roughness + points->error[i];
}

// Work-item (part, hypothesis of either gate) counts every PARTS-th point. A vote has 10 bits each
// for the points on the plane and those very near it, and 6 each for the lowest row's on and under it.
kernel void score_floors(global const Points *restrict points, Gates gates, global uint *restrict votes, PROOF) {
    const int part = get_global_id(0), number = get_global_id(1);
    if (part < PARTS && number < 2 * HYPOTHESES) {
        const Gate gate = number < HYPOTHESES ? gates.followed : gates.anywhere;
        const Vector plane = hypothesis(points, gate, number % HYPOTHESES);
        if (admits(gate, plane, 1.1f)) {
            const float roughness = roughness_of(plane);
            uint counts = 0;
            for (int i = part; i < POINTS; i += PARTS) {
                const float off = residual(points, i, plane.x, plane.y, plane.z), limit = tolerance(points, i, roughness);
                counts += points->w[i] > 0.0f ? (magnitude(off) < limit) | (3.0f * magnitude(off) < limit) << 10 : 0;
            }
            for (int i = points->lowest * COLUMNS + part; i < (points->lowest + 1) * COLUMNS; i += PARTS) {
                const float off = residual(points, i, plane.x, plane.y, plane.z), limit = tolerance(points, i, roughness);
                const uint is_under = -off > limit + UNDERCUT * points->w[i];
                counts += points->w[i] > 0.0f ? (magnitude(off) < limit) << 20 | is_under << 26 : 0;
            }
            atomic_add(votes + number, counts);
        }
    }
    PROVE;
}

// The robot stands on what reaches the view's lower edge. A table may reach it too, but then the
// floor shows beside it. So does the ground below an edge, and only TF can tell the two apart.
INLINE int merit(global const Points *points, Gate gate, int number, uint counts) {
    const int on = counts & 1023, near = counts >> 10 & 1023, lowest = counts >> 20 & 63, under = counts >> 26;
    const bool is_likely = gate.likely_height > 0.0f && magnitude(height_above(hypothesis(points, gate, number)) - gate.likely_height) < LIKELY;
    const bool is_table = gate.anchoring == 0.0f && 8 * under > lowest && !is_likely;
    const int standing = (is_likely ? 4096 : 1024) * min(lowest, 4) + 32 * lowest;
    return on < gate.min_support ? 0 : on + 4 * near + (is_table ? 0 : standing);
}

// Whether a plane's points, the nearest of which has the inverse depth `nearest`, begin about where
// the view does. A table that stands on a blank floor begins much further away.
INLINE bool reaches(Camera c, Gate gate, Vector plane, int edge, float nearest) {
    const float at_edge = inner(plane, vector(ray_x(c, 0.5f, place_of(edge)), ray_y(c, 0.5f, place_of(edge)), 1.0f));
    return nearest >= gate.min_reach * at_edge || nearest * c.nearest >= gate.min_reach;
}

INLINE Level level_of(Vector plane, int support) {
    const float height = height_above(plane);
    const Vector up = scaled(plane, -height);
    // For a camera that looks straight down, ahead is the top of the image.
    const Vector side = outer(up, magnitude(up.z) < 0.98f ? vector(0.0f, 0.0f, 1.0f) : vector(0.0f, -1.0f, 0.0f));
    const Vector left = scaled(side, inverse_root(inner(side, side)));
    return LITERAL(Level){up, outer(left, up), left, height, support};
}

// The sums of the normal equations: xx, xy, x, yy, y, 1, and x, y and 1 times the residual. Then, of
// the points whose lower neighbour is on the plane too: 1, and the step from there in the inverse
// depth and in the residual.
#define SUMS 12

// A group of any size for each gate refines its best hypothesis. Sums are made in a fixed order:
// up each column of each of BANDS bands of the grid, then across the band, and then over the bands.
//
// The first group also makes `lines`, five planes of `count` bearings: how far across the view each
// is at the lower edge, how that changes upwards, and its level direction in the camera's frame.
kernel void fit_floor(global const Points *restrict points, global const uint *restrict votes, Gates gates, Camera c,
                      global const float2 *restrict bearings, int count, global Survey *restrict survey,
                      global float *restrict lines, PROOF) {
    SHARED int best, nearest;
    SHARED float partial[BANDS * SUMS][COLUMNS + 1], of_bands[BANDS * SUMS], sums[SUMS];
    const int lane = get_local_id(0), lanes = get_local_size(0), group = group_id(0);
    const Gate gate = group == 0 ? gates.followed : gates.anywhere;
    if (lane == 0) best = 0, nearest = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int most = 0;
    for (int i = lane; i < HYPOTHESES; i += lanes) {
        most = max(most, merit(points, gate, i, votes[group * HYPOTHESES + i]) * HYPOTHESES + HYPOTHESES - 1 - i);
    }
    if (most >= HYPOTHESES) atomic_max(&best, most);
    barrier(CLK_LOCAL_MEM_FENCE);

    Vector plane = hypothesis(points, gate, HYPOTHESES - 1 - best % HYPOTHESES);
    for (int round = 0; round < ROLLED(ROUNDS); round++) {
        const float roughness = roughness_of(plane);
        for (int part = lane; part < BANDS * COLUMNS; part += lanes) {
            const int column = part % COLUMNS, band = part / COLUMNS;
            Vector by_x = vector(0.0f, 0.0f, 0.0f), rest = by_x, by_residual = by_x, by_pair = by_x;
            float last_w = 0.0f, last_off = 0.0f;
            int closest = 0;
            bool was_on = false;
            // The row below the band is only the neighbour of its first.
            UNROLLED for (int step = -1; step < ROWS / BANDS; step++) {
                const int row = band * (ROWS / BANDS) + step, i = max(row, 0) * COLUMNS + column;
                const float w = points->w[i], off = residual(points, i, plane.x, plane.y, plane.z);
                const bool is_on = (row >= 0) & (w > 0.0f) & (magnitude(off) < tolerance(points, i, roughness));
                if (step >= 0) {
                    const float weight = !is_on ? 0.0f : row == points->lowest ? 4.0f : 1.0f;
                    const Vector ray = ray_at(points, i);
                    by_x = plus(by_x, scaled(ray, weight * ray.x));
                    rest = plus(rest, scaled(vector(ray.y * ray.y, ray.y, 1.0f), weight));
                    by_residual = plus(by_residual, scaled(ray, weight * off));
                    by_pair = plus(by_pair, scaled(vector(1.0f, w - last_w, off - last_off), (is_on & was_on) ? 1.0f : 0.0f));
                    closest = max(closest, is_on ? as_int(w) : 0);
                }
                was_on = is_on, last_w = w, last_off = off;
            }
            local float(*own)[COLUMNS + 1] = partial + band * SUMS;
            own[0][column] = by_x.x, own[1][column] = by_x.y, own[2][column] = by_x.z;
            own[3][column] = rest.x, own[4][column] = rest.y, own[5][column] = rest.z;
            own[6][column] = by_residual.x, own[7][column] = by_residual.y, own[8][column] = by_residual.z;
            own[9][column] = by_pair.x, own[10][column] = by_pair.y, own[11][column] = by_pair.z;
            if (round == ROUNDS - 1) atomic_max(&nearest, closest);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = lane; i < BANDS * SUMS; i += lanes) {
            float sum = 0.0f;
            UNROLLED for (int column = 0; column < COLUMNS; column++) sum += partial[i][column];
            of_bands[i] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = lane; i < SUMS; i += lanes) {
            float sum = 0.0f;
            UNROLLED for (int band = 0; band < BANDS; band++) sum += of_bands[band * SUMS + i];
            sums[i] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        // A strip of floor leaves the plane free to turn about it, and then the foot decides.
        const Vector f = foot(gate), pull = scaled(f, gate.anchoring);
        plane = plus(plane, solve(plus(vector(sums[0], sums[1], sums[2]), scaled(pull, f.x)),
                                  plus(vector(sums[1], sums[3], sums[4]), scaled(pull, f.y)),
                                  plus(vector(sums[2], sums[4], sums[5]), scaled(pull, f.z)),
                                  plus(vector(sums[6], sums[7], sums[8]), scaled(pull, 1.0f - inner(plane, f)))));
    }
    const int support = (int)sums[9];
    const bool is_surface = support >= gate.min_support && magnitude(sums[11]) < MISFIT * magnitude(sums[10]);
    const bool is_found = best >= HYPOTHESES && is_surface && admits(gate, plane, 1.0f) &&
                          reaches(c, gate, plane, points->edge, as_float(nearest));
    const Level level = is_found ? level_of(plane, support) : gate.fallback;
    if (lane == 0) survey->levels[group] = level;

    for (int i = lane; i < count && group == 0; i += lanes) {
        const float cosine = bearings[i].x, sine = bearings[i].y;
        const Vector along = plus(scaled(level.ahead, cosine), scaled(level.left, sine));
        const Vector normal = plus(scaled(level.ahead, -sine), scaled(level.left, cosine));
        const float scale = -inverse(normal.x * c.across_x + normal.y * c.across_y);
        lines[i] = scale == 0.0f ? -1.0f : inner(normal, vector(c.corner_x, c.corner_y, 1.0f)) * scale;
        lines[count + i] = (normal.x * c.upward_x + normal.y * c.upward_y) * scale;
        lines[2 * count + i] = along.x, lines[3 * count + i] = along.y, lines[4 * count + i] = along.z;
    }
    PROVE;
}
