// From disparity, confidence and status on the grid to the output images: upright, at full size, gated alike.
//
// Floats come from two tables that the host built, so every device gives the same bits. An output
// that is not wanted is a null pointer. Each grid point gives STRIDE x STRIDE pixels.

// The tables' entries: see src/stereo/tables.rs.
typedef struct __attribute__((aligned(16))) { float disparity, depth, depth_step; uchar color[4]; } DisparityEntry;
typedef struct __attribute__((aligned(8))) { float confidence, deviation; } ScoreEntry;

// What a pixel must pass. The disparities are in sixteenths.
typedef struct { int min_score, min_disparity, max_disparity; float max_error; } Gates;

// A grid point: its place in the planes, its disparity and its grey.
typedef struct { int at, disparity, grey; } Point;

// around[n].field, with no index that would keep the array in memory.
#define AROUND(n, field) ((n) & 2 ? (n) & 1 ? around[3].field : around[2].field : (n) & 1 ? around[1].field : around[0].field)

// Between grid points a pixel follows the neighbour most like it in grey, and takes the mean
// disparity of those that lie on that one's surface. Bit 0 of `corner` says that the pixel lies to
// the right of its grid point, and bit 1 below.
INLINE Point upsampled(const Point around[4], int grey, int corner) {
    int at = around[0].at, chosen = around[0].disparity, least = abs(around[0].grey - grey), sum = 2;
    UNROLLED for (int i = 1; i < 4; i++) {
        int contrast = abs(AROUND(i & corner, grey) - grey);
        at = contrast < least ? AROUND(i & corner, at) : at;
        chosen = contrast < least ? AROUND(i & corner, disparity) : chosen;
        least = min(least, contrast);
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        int other = AROUND(i & corner, disparity);
        sum += (int)abs(other - chosen) <= SAME_SURFACE ? other : chosen;
    }
    return LITERAL(Point){at, sum >> 2, grey};
}

// Averages a disparity with its past while both it and the grey stay put, and else starts afresh.
// A memory is the mean in 1/256 px above the grey. Nothing is held over, so nothing trails.
static int temporal_filter(global uint *memory, bool remembered, int disparity, int grey) {
    int mean = disparity << 4, past = *memory >> 8, past_grey = *memory & 255;
    if (remembered && (int)abs(past - mean) <= STILL_DISPARITY << 4 && (int)abs(past_grey - grey) <= STILL_GREY) {
        mean = (3 * past + mean + 2) >> 2;
    }
    *memory = mean << 8 | grey;
    return (mean + 8) >> 4;
}

// `upright` leads through the planes. `remembered` says whether `memories` hold the last frame.
kernel void write_outputs(global const ushort *restrict disparities, global const uchar *restrict confidences,
                          global const uchar *restrict statuses, global const uchar *restrict grey,
                          global const uchar *mask, global const uchar *outside,
                          global const DisparityEntry *restrict by_disparity,
                          global const ScoreEntry *restrict by_score, global uint *restrict memories,
                          global float *restrict disparity_out, global float *restrict depth_out,
                          global float *restrict error_out, global float *restrict confidence_out,
                          global uchar *restrict status_out, global uchar *restrict measured_out,
                          global uchar *restrict color_out, int2 size, Strides upright, Gates gates, int remembered,
                          PROOF) {
    int row = get_global_id(1), last_column = (size.x - 1) / STRIDE, last_row = (size.y - 1) / STRIDE;
    if (row <= last_row) {
        FOR_COLUMNS(column, last_column + 1) {
            Point around[4];
            UNROLLED for (int i = 0; i < STRIDE * STRIDE; i++) {
                int x = min(column + i % 2, last_column), y = min(row + i / 2, last_row);
                int at = offset_of(upright, x, y);
                around[i] = LITERAL(Point){at, disparities[at], grey[STRIDE * (y * size.x + x)]};
            }

            UNROLLED for (int corner = 0; corner < STRIDE * STRIDE; corner++) {
                int x = STRIDE * column + corner % 2, y = STRIDE * row + corner / 2, pixel = y * size.x + x;
                if (x >= size.x || y >= size.y) continue;
                Point point = around[0];
                if (corner > 0) point = upsampled(around, grey[pixel], corner);
                int disparity = point.disparity, score = confidences[point.at], status = statuses[point.at];
                if (memories) disparity = temporal_filter(memories + pixel, remembered, disparity, grey[pixel]);

                bool hidden = (mask && mask[pixel]) || (outside && outside[pixel]);
                bool estimated = disparity != NO_DISPARITY && !hidden, confident = estimated && score >= gates.min_score;
                DisparityEntry entry = by_disparity[estimated ? disparity : 0];
                ScoreEntry scored = by_score[score];
                float error = entry.depth_step * scored.deviation;

                int refusal = MEASURED, reason = status & 15;
                if (hidden) refusal = MASKED;
                else if (!confident) refusal = status >> 4;
                else if (disparity > gates.max_disparity) refusal = TOO_NEAR;
                else if (disparity < gates.min_disparity) refusal = TOO_FAR;
                else if (error > gates.max_error) refusal = LOW_CONFIDENCE;
                bool valid = refusal == MEASURED;

                // Only a measurement may claim that the way is clear.
                float no_depth = refusal == TOO_FAR && confident ? INFINITY : as_float(QUIET_NAN);
                if (refusal == TOO_NEAR) no_depth = -INFINITY;
                if (disparity_out) disparity_out[pixel] = valid ? entry.disparity : as_float(QUIET_NAN);
                if (depth_out) depth_out[pixel] = valid ? entry.depth : no_depth;
                if (error_out) error_out[pixel] = valid ? error : as_float(QUIET_NAN);
                if (confidence_out) confidence_out[pixel] = estimated ? scored.confidence : 0;
                if (status_out) status_out[pixel] = !valid ? refusal : reason == MEASURED ? MEASURED : FILLED | reason;
                if (measured_out) measured_out[pixel] = valid && reason == MEASURED;
                UNROLLED for (int i = 0; i < 3; i++) {
                    if (color_out) color_out[3 * pixel + i] = valid ? entry.color[i] : 0;
                }
            }
        }
    }
    PROVE;
}
