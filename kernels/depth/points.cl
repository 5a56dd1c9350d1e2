// What the clouds share.
//
// Every image has packed rows. A depth counts if it is positive and finite. A point is the words
// x, y, z and colour (B, G, R, 0); one without depth has quiet NaNs. `measured` (0 = filled),
// `color` and `rays` may be null.
//
// Only differences and products are used, which every device rounds alike. No product is added to,
// so none can be fused.

#define NO_POINT 0x7fc00000u

// The depth of a pixel, or infinity if it has none or is not measured.
static float distance_at(global const float *depth, global const uchar *measured, int pixel) {
    float z = depth[pixel];
    return ((z > 0.0f) & (!measured || measured[pixel])) ? z : INFINITY;
}

// The ray (x/z, y/z) comes from the table, or else from `pinhole`.
static uint4 point_at(int x, int y, int width, float z, global const uint *color,
                      global const float2 *rays, InversePinhole pinhole) {
    int pixel = y * width + x;
    float2 ray = rays ? rays[pixel] : ray_of(pinhole, make_float2(x, y));
    uint word = color ? color[pixel] : 0;
    return z < INFINITY ? make_uint4(as_uint(ray.x * z), as_uint(ray.y * z), as_uint(z), word)
                        : make_uint4(NO_POINT, NO_POINT, NO_POINT, word);
}
