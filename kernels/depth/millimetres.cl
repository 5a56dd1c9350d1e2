// From metres to whole millimetres, both with packed rows. A fused product would round otherwise.
#pragma OPENCL FP_CONTRACT OFF

// One work-item a pixel. What does not fit 16 bits becomes 0, like no depth.
kernel void millimetres(global const float *depth, global ushort *out, int count) {
    int pixel = get_global_id(0);
    if (pixel >= count) return;
    float rounded = depth[pixel] * 1000.0f + 0.5f;
    out[pixel] = (int)(rounded >= 1.0f && rounded < 65536.0f ? rounded : 0.0f);
}
