// Box blurs for GPUs, at a cost that is bounded whatever the radius.
//
// A group of GROUP items keeps one segment of one column in local memory, with the `passes` x
// `radius` samples on either side that bear on it. An item owns RUN adjacent samples, and slides
// its window along them. It puts the first window together from the sums of whole blocks, of whole
// runs, and single samples. RUN is odd, so that the items fall on different banks.

#define BLOCK 8  // runs

#if RUN < 32
#define EACH_OF_RUN UNROLLED for
#else
#define EACH_OF_RUN for
#endif

// Sums what the range holds of `values` outside whole `unit`s, and turns it into a range of those.
INLINE float take_ends(local const float *values, uint *from, uint *to, uint unit) {
    float sum = 0;
    while (*from < *to && *from % unit) sum += values[(*from)++];
    while (*from < *to && *to % unit) sum += values[--*to];
    *from /= unit;
    *to /= unit;
    return sum;
}

kernel void GROUP_OF(GROUP) box_blur(
    global const SAMPLE *restrict matrix, global void *out, global float *blur, int2 size, int radius,
    int segment, int channels, int form, int passes, PROOF) {
    SHARED float line[GROUP * RUN], runs[GROUP], blocks[GROUP / BLOCK + 1];
    const int item = get_local_id(0), own = item * RUN, column = group_id(0);
    const int begin = group_id(1) * segment, end = min(begin + segment, size.y);
    const int first = max(begin - passes * radius, 0), length = min(end + passes * radius, size.y) - first;

    float values[RUN];
    EACH_OF_RUN (int i = 0; i < RUN; i++) values[i] = own + i < length ? matrix[(first + own + i) * size.x + column] : 0;

    for (int pass = 0; pass < passes; pass++) {
        float sum = 0;
        EACH_OF_RUN (int i = 0; i < RUN; i++) sum += line[own + i] = values[i];
        runs[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);

        if (item < GROUP / BLOCK) {
            sum = 0;
            UNROLLED for (int i = 0; i < BLOCK; i++) sum += runs[item * BLOCK + i];
            blocks[item] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        // The window of the sample before the run.
        uint from = clamp(own - radius - 1, 0, length), to = min(own + radius, length);
        sum = take_ends(line, &from, &to, RUN);
        sum += take_ends(runs, &from, &to, BLOCK);
        while (from < to) sum += blocks[from++];
        EACH_OF_RUN (int i = 0; i < RUN; i++) {
            const int entering = own + i + radius, leaving = own + i - radius - 1;
            sum += (entering < length ? line[entering] : 0) - (leaving >= 0 ? line[leaving] : 0);
            values[i] = own + i < length ? sum / (min(entering, length - 1) - max(leaving, -1)) : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    EACH_OF_RUN (int i = 0; i < RUN; i++) line[own + i] = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    const Target target = {out, blur, size.x / channels, channels, form};
    const int start = start_of(target, column, size.y);
    for (int row = begin + item; row < end; row += GROUP) emit(target, start + row * channels, line[row - first]);
    PROVE;
}
