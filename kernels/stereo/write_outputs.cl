// From the estimates to the output images: upright, and gated alike.
//
// Floats come from two tables that the host built, so every device gives the same bits. An output
// that is not wanted is a null pointer.

// The tables' entries: see src/stereo/tables.rs.
typedef struct __attribute__((aligned(16))) { float disparity, depth, depth_step; uchar color[4]; } DisparityEntry;
typedef struct __attribute__((aligned(8))) { float confidence, deviation; } ScoreEntry;

// What a pixel must pass. The disparities are in sixteenths.
typedef struct { int min_score, min_clearing_score, min_disparity, max_disparity; float max_error; } Gates;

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

// What `write_pixel` needs. `remembered` says whether `memories` hold the last frame. Testing each
// pointer for each pixel is slow, so the last two say whether any of a group is given. Only a kernel
// may pass `restrict`: Oclgrind cannot run an inlined function that has it.
#define OUTPUT_PARAMETERS(restrict)                                                                                   \
    global const uchar *restrict grey, global const uchar *mask, global const uchar *outside,                         \
    global const DisparityEntry *restrict by_disparity, global const ScoreEntry *restrict by_score,                   \
    global uint *restrict memories, global uint *restrict estimate_out, global float *restrict disparity_out,         \
    global float *restrict depth_out, global float *restrict error_out, global float *restrict confidence_out,        \
    global uchar *restrict status_out, global uchar *restrict deviation_out, global uchar *restrict color_out,        \
    Gates gates, int remembered, int is_filtered, int has_extras
#define OUTPUT_ARGUMENTS                                                                                              \
    grey, mask, outside, by_disparity, by_score, memories, estimate_out, disparity_out, depth_out, error_out,         \
    confidence_out, status_out, deviation_out, color_out, gates, remembered, is_filtered, has_extras

INLINE void write_pixel(int pixel, uint found, OUTPUT_PARAMETERS()) {
    int disparity = found & 0xffff, score = found >> 16 & 255, reason = found >> 24 & 15;
    bool hidden = false;
    if (is_filtered) {
        if (memories) disparity = temporal_filter(memories + pixel, remembered, disparity, grey[pixel]);
        hidden = (mask && mask[pixel]) || (outside && outside[pixel]);
    }
    bool estimated = disparity != NO_DISPARITY && !hidden;
    DisparityEntry entry = by_disparity[estimated ? disparity : 0];
    ScoreEntry scored = by_score[score];
    float error = entry.depth_step * scored.deviation;

    int refusal = MEASURED;
    if (hidden) refusal = MASKED;
    else if (!estimated || score < gates.min_score) refusal = found >> 28;
    else if (disparity > gates.max_disparity) refusal = TOO_NEAR;
    else if (disparity < gates.min_disparity) refusal = TOO_FAR;
    else if (error > gates.max_error) refusal = LOW_CONFIDENCE;
    bool valid = refusal == MEASURED;

    // Only a sure measurement may claim that the way is clear.
    bool clears = estimated && reason == MEASURED && score >= gates.min_clearing_score;
    float depth = valid ? entry.depth : refusal == TOO_FAR ? INFINITY : refusal == TOO_NEAR ? -INFINITY : as_float(QUIET_NAN);
    if (depth == INFINITY && !clears) depth = as_float(QUIET_NAN);
    if (disparity_out) disparity_out[pixel] = valid ? entry.disparity : as_float(QUIET_NAN);
    if (depth_out) depth_out[pixel] = depth;
    if (status_out) status_out[pixel] = !valid ? refusal : reason == MEASURED ? MEASURED : FILLED | reason;
    if (deviation_out) {
        const int code = min((int)(scored.deviation * DEVIATION_PER_PIXEL + 0.5f), LARGEST_DEVIATION);
        deviation_out[pixel] = !hidden ? valid && reason == MEASURED ? code : 0
                               : (mask && mask[pixel]) || outside[pixel] & BEYOND ? NEVER_SEEN : UNUSABLE;
    }
    if (has_extras) {
        if (estimate_out) estimate_out[pixel] = found;
        if (error_out) error_out[pixel] = valid ? error : as_float(QUIET_NAN);
        if (confidence_out) confidence_out[pixel] = estimated ? scored.confidence : 0;
        UNROLLED for (int i = 0; i < 3; i++) {
            if (color_out) color_out[3 * pixel + i] = valid ? entry.color[i] : 0;
        }
    }
}

// The refinement has no plane of estimates, and writes its pixels in `to_pixels`.
#if STRIDE == 1
// `upright` leads through the estimates. A work-item makes OUTPUT_ROWS pixels of a column, or on a CPU
// as many rows.
kernel void write_outputs(global const uint *restrict estimates, int2 size, Strides upright, OUTPUT_PARAMETERS(restrict), PROOF) {
    int top = get_global_id(1) * OUTPUT_ROWS;
    for (int y = top; y < min(top + OUTPUT_ROWS, size.y); y++) {
        FOR_COLUMNS(x, size.x) write_pixel(y * size.x + x, estimates[offset_of(upright, x, y)], OUTPUT_ARGUMENTS);
    }
    PROVE;
}
#endif
