// From metres to whole millimetres, both with packed rows.

// One work-item a pixel. What does not fit 16 bits becomes 0, like no depth.
kernel void millimetres(global const float *depth, global ushort *out, int count, PROOF) {
    int pixel = get_global_id(0);
    if (pixel < count) {
        float rounded = unfused_product(depth[pixel], 1000.0f) + 0.5f;
        out[pixel] = (int)(rounded >= 1.0f && rounded < 65536.0f ? rounded : 0.0f);
    }
    PROVE;
}
