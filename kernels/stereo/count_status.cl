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
    for (int pixel = group * run + item; pixel < end; pixel += items) {
        int code = min((int)status[pixel], STATUSES);
        UNROLLED for (int bin = 0; bin <= STATUSES; bin++) own[bin] += code == bin;
    }
    UNROLLED for (int bin = 0; bin <= STATUSES; bin++) {
        if (own[bin]) atomic_add(totals + bin, own[bin]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int bin = item; bin <= STATUSES; bin += items) counts[group * (STATUSES + 1) + bin] = totals[bin];
    PROVE;
}
