// The 3x3 median of each of the flow's components.

INLINE floats middle(floats a, floats b, floats c) {
    return most(least(a, b), least(most(a, b), c));
}

// With each row sorted, the median is the middle of the greatest low, the middle middle and the
// least high.
INLINE floats median_at(global const float *plane, int2 size, int x, int y) {
    floats low = -INFINITY, high = INFINITY, middles[3];
    UNROLLED for (int i = 0; i < 3; i++) {
        floats a = load(plane, size, x - 1, y + i - 1), b = load(plane, size, x, y + i - 1);
        floats c = load(plane, size, x + 1, y + i - 1);
        low = most(low, least(least(a, b), c));
        high = least(high, most(most(a, b), c));
        middles[i] = middle(a, b, c);
    }
    return middle(low, middle(middles[0], middles[1], middles[2]), high);
}

kernel void flow_median(global const float *flow, global float *filtered, int2 size, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        Pair median = {median_at(flow, size, x, y), median_at(flow + size.x * size.y, size, x, y)};
        store_pair(median, filtered, size, x, y);
    }
    PROVE;
}
