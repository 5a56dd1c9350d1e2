// Counts the pixels of each status, so that the status image need not go to the host for it.
//
// A group of any size takes a `run` of the `pixels` packed codes, and gives one row of `counts`: a
// column for each status that is not filled, and then one for all that are.
kernel void count_status(global const uchar *restrict status, int pixels, int run, global int *restrict counts,
                         PROOF) {
    SHARED int totals[STATUSES + 1];
    int item = get_local_id(0), items = get_local_size(0), group = group_id(0);
    for (int bin = item; bin <= STATUSES; bin += items) totals[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int end = min(group * run + run, pixels);
    int own[STATUSES + 1] = {0};
    for (int pixel = group * run + item; pixel < end;) {
        // Two words hold all the counts of 31 pixels, in five bits each.
        uint low = 0, high = 0;
        for (int stop = min(pixel + 31 * items, end); pixel < stop; pixel += items) {
            int code = min((int)status[pixel], STATUSES);
            low += code < 6 ? 1u << 5 * code : 0;
            high += code < 6 ? 0 : 1u << 5 * (code - 6);
        }
        UNROLLED for (int bin = 0; bin <= STATUSES; bin++) own[bin] += (bin < 6 ? low : high) >> 5 * (bin % 6) & 31;
    }
    UNROLLED for (int bin = 0; bin <= STATUSES; bin++) {
        if (own[bin]) atomic_add(totals + bin, own[bin]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int bin = item; bin <= STATUSES; bin += items) counts[group * (STATUSES + 1) + bin] = totals[bin];
    PROVE;
}
