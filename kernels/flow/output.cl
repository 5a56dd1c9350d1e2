// The finished flow as the host takes it. One work-item a pixel, of `area` in all.

kernel void flow_interleave(global const float *flow, global float *pairs, int area, PROOF) {
    int pixel = get_global_id(0);
    if (pixel < area) {
        pairs[2 * pixel] = flow[pixel];
        pairs[2 * pixel + 1] = flow[area + pixel];
    }
    PROVE;
}

// R, G, B: white at rest, red to the right, then clockwise through yellow, green and blue. The
// colour is half saturated at a length of `half_length` pixels.
kernel void flow_color(global const float *flow, global uchar *color, int area, float half_length, PROOF) {
    int pixel = get_global_id(0);
    if (pixel < area) {
        float u = flow[pixel], v = flow[area + pixel], length = sqrt(u * u + v * v);
        float scale = 255.0f / (length + half_length);
        UNROLLED for (int channel = 0; channel < 3; channel++) {
            float along = channel == 0 ? u : (channel == 1 ? 0.866f : -0.866f) * v - 0.5f * u;
            float lack = 0.5f * length - along;
            lack = lack < 0.0f ? 0.0f : lack < length ? lack : length;
            color[3 * pixel + channel] = (int)(255.5f - lack * scale);
        }
    }
    PROVE;
}
