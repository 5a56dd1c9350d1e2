// One work-item a pixel, and a point for each.
kernel void organised_cloud(global const float *depth, global const uchar *measured,
                            global const uint *color, global const float2 *rays, InversePinhole pinhole,
                            int2 size, global uint4 *points, PROOF) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < size.x && y < size.y) {
        float z = distance_at(depth, measured, y * size.x + x);
        points[y * size.x + x] = point_at(x, y, size.x, z, color, rays, pinhole);
    }
    PROVE;
}
