// From estimates on the grid to the output images: upright, at full size, gated alike.
//
// Floats come from two tables that the host built, so every device gives the same bits. An output
// that is not wanted is a null pointer. Each grid point gives STRIDE x STRIDE pixels.

static int disparity_of(uint estimate) { return estimate & 0xffff; }

// Between grid points a pixel follows the neighbour most like it in grey, and takes the mean
// disparity of those that lie on that one's surface. Bit 0 of `corner` says that the pixel lies to
// the right of its grid point, and bit 1 below.
INLINE uint upsampled(const uint around[4], const int greys[4], int grey, int corner) {
    uint chosen = around[0];
    int least = abs(greys[0] - grey), sum = 2;
    UNROLLED for (int i = 1; i < 4; i++) {
        int contrast = abs(greys[i & corner] - grey);
        chosen = contrast < least ? around[i & corner] : chosen;
        least = min(least, contrast);
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        int other = disparity_of(around[i & corner]);
        sum += (int)abs(other - disparity_of(chosen)) <= SAME_SURFACE ? other : disparity_of(chosen);
    }
    return (chosen & 0xffff0000u) | sum >> 2;
}

// Averages a disparity with its past while both it and the grey stay put, and else starts afresh.
// A memory is the mean in 1/256 px above the grey. Nothing is held over, so nothing trails.
static int steadied_in_time(global uint *memory, bool remembered, int disparity, int grey) {
    int mean = disparity << 4, past = *memory >> 8, past_grey = *memory & 255;
    if (remembered && (int)abs(past - mean) <= STILL_DISPARITY << 4 && (int)abs(past_grey - grey) <= STILL_GREY) {
        mean = (3 * past + mean + 2) >> 2;
    }
    *memory = mean << 8 | grey;
    return (mean + 8) >> 4;
}

// `walk` is the offset of the first estimate, then the steps for an upright column and row.
// `by_disparity` has the disparity, the depth, the depth's change a pixel and the bits of a colour;
// `by_score` the confidence and the disparity's standard deviation. `gates` are the least score,
// the least and the greatest disparity, and whether `memories` hold the last frame.
kernel void publish(global const uint *restrict estimates, global const uchar *restrict grey, global const uchar *mask,
                    global const uchar *outside, global const float4 *restrict by_disparity,
                    global const float2 *restrict by_score, global uint *restrict memories,
                    global float *restrict disparity_out, global float *restrict depth_out, global float *restrict error_out,
                    global float *restrict confidence_out, global uchar *restrict status_out,
                    global uchar *restrict measured_out, global uchar *restrict color_out, int2 size, int4 walk,
                    int4 gates, float max_error) {
    int row = get_global_id(1), last_column = (size.x - 1) / STRIDE, last_row = (size.y - 1) / STRIDE;
    if (row > last_row) return;
    FOR_COLUMNS(column, last_column + 1) {
        uint around[4];
        int greys[4];
        UNROLLED for (int i = 0; i < STRIDE * STRIDE; i++) {
            int x = min(column + i % 2, last_column), y = min(row + i / 2, last_row);
            around[i] = estimates[walk.x + x * walk.y + y * walk.z];
            greys[i] = grey[STRIDE * (y * size.x + x)];
        }

        UNROLLED for (int corner = 0; corner < STRIDE * STRIDE; corner++) {
            int x = STRIDE * column + corner % 2, y = STRIDE * row + corner / 2, pixel = y * size.x + x;
            if (x >= size.x || y >= size.y) continue;
            uint estimate = corner == 0 ? around[0] : upsampled(around, greys, grey[pixel], corner);
            int disparity = disparity_of(estimate), score = estimate >> 16 & 255;
            if (memories) disparity = steadied_in_time(memories + pixel, gates.w, disparity, grey[pixel]);

            bool hidden = (mask && mask[pixel]) || (outside && outside[pixel]);
            bool estimated = disparity != NO_DISPARITY && !hidden, confident = estimated && score >= gates.x;
            float4 values = by_disparity[estimated ? disparity : 0];
            float2 trust = by_score[score];
            float error = values.z * trust.y;

            int refusal = MEASURED, reason = estimate >> 24 & 15;
            if (hidden) refusal = MASKED;
            else if (!confident) refusal = estimate >> 28;
            else if (disparity > gates.z) refusal = TOO_NEAR;
            else if (disparity < gates.y) refusal = TOO_FAR;
            else if (error > max_error) refusal = LOW_CONFIDENCE;
            bool valid = refusal == MEASURED;

            // Only a measurement may claim that the way is clear.
            float no_depth = refusal == TOO_NEAR ? -INFINITY : refusal == TOO_FAR && confident ? INFINITY : as_float(QUIET_NAN);
            if (disparity_out) disparity_out[pixel] = valid ? values.x : as_float(QUIET_NAN);
            if (depth_out) depth_out[pixel] = valid ? values.y : no_depth;
            if (error_out) error_out[pixel] = valid ? error : as_float(QUIET_NAN);
            if (confidence_out) confidence_out[pixel] = estimated ? trust.x : 0;
            if (status_out) status_out[pixel] = !valid ? refusal : reason == MEASURED ? MEASURED : FILLED | reason;
            if (measured_out) measured_out[pixel] = valid && reason == MEASURED;
            if (color_out) vstore3(valid ? as_uchar4(values.w).xyz : (uchar3)(0), pixel, color_out);
        }
    }
}
