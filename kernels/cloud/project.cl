// From depth in metres to millimetres and to points.
//
// Every image has packed rows. A depth counts if it is positive and finite. A point is the words
// x, y, z and colour (B, G, R, 0); one without depth has quiet NaNs. `measured` (0 = filled),
// `color` and `rays` may be null.
//
// Only sums and products are used, which every device rounds alike unless it fuses them.
#pragma OPENCL FP_CONTRACT OFF

#define NO_POINT 0x7fc00000u

// The depth of a pixel, or infinity if it has none or is not measured.
float distance_at(global const float *depth, global const uchar *measured, int pixel) {
    float z = depth[pixel];
    return ((z > 0.0f) & (!measured || measured[pixel])) ? z : INFINITY;
}

// The ray (x/z, y/z) comes from the table, or else from `pinhole` = (cx, cy, 1/fx, 1/fy).
uint4 point_at(int x, int y, int width, float z, global const uint *color,
               global const float2 *rays, float4 pinhole) {
    int pixel = y * width + x;
    float2 ray = rays ? rays[pixel] : ((float2)(x, y) - pinhole.xy) * pinhole.zw;
    uint4 point = z < INFINITY ? as_uint4((float4)(ray * z, z, 0.0f)) : (uint4)(NO_POINT);
    point.w = color ? color[pixel] : 0;
    return point;
}

// One work-item a pixel. What does not fit 16 bits becomes 0, like no depth.
kernel void depth_to_millimetres(global const float *depth, global ushort *millimetres, int count) {
    int pixel = get_global_id(0);
    if (pixel >= count) return;
    float rounded = depth[pixel] * 1000.0f + 0.5f;
    millimetres[pixel] = (int)(rounded >= 1.0f && rounded < 65536.0f ? rounded : 0.0f);
}

// One work-item a pixel, and a point for each.
kernel void project_points(global const float *depth, global const uchar *measured,
                           global const uint *color, global const float2 *rays, float4 pinhole,
                           int2 size, global uint4 *points) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y) return;
    float z = distance_at(depth, measured, y * size.x + x);
    points[y * size.x + x] = point_at(x, y, size.x, z, color, rays, pinhole);
}

// One work-item a cell of `stride` x `stride` pixels, and a point for each: the first pixel of the
// nearest surface in it. Taking the nearest pixel instead would pull noisy walls closer.
//
// A pixel is on a surface if the depths of the 2x2 block that starts there lie within the factor
// `tolerance` (1 to 2). Lone pixels, and those that fly between the two sides of an edge, are not.
kernel void thin_points(global const float *depth, global const uchar *measured,
                        global const uint *color, global const float2 *rays, float4 pinhole,
                        int2 size, global uint4 *points, int2 cells, int stride, float tolerance) {
    int2 cell = (int2)(get_global_id(0), get_global_id(1));
    if (cell.x >= cells.x || cell.y >= cells.y) return;
    int2 first = cell * stride, end = min(first + stride, size - 1), chosen = first;
    float nearest = INFINITY;
    for (int y = first.y; y < end.y; y++) {
        for (int x = first.x; x < end.x; x++) {
            int pixel = y * size.x + x;
            if (!(depth[pixel] * tolerance < nearest)) continue;
            float z = distance_at(depth, measured, pixel), low = z, high = z;
            for (int corner = 1; corner < 4; corner++) {
                int offset = corner / 2 * size.x + corner % 2;
                float other = distance_at(depth, measured, pixel + offset);
                low = other < low ? other : low;
                high = other > high ? other : high;
            }
            if (high < INFINITY && high <= low * tolerance) {
                nearest = z;
                chosen = (int2)(x, y);
            }
        }
    }
    points[cell.y * cells.x + cell.x] =
        point_at(chosen.x, chosen.y, size.x, nearest, color, rays, pinhole);
}
