// One work-item a cell of `stride` x `stride` pixels, and a point for each: the first pixel of the
// nearest surface in it. Taking the nearest pixel instead would pull noisy walls closer.
//
// A pixel is on a surface if the depths of the 2x2 block that starts there lie within the factor
// `tolerance` (1 to 2). Lone pixels, and those that fly between the two sides of an edge, are not.
kernel void sparse_cloud(global const float *depth, global const uchar *measured,
                         global const uint *color, global const float2 *rays, InversePinhole pinhole,
                         int2 size, global uint4 *points, int2 cells, int stride, float tolerance, PROOF) {
    int2 cell = make_int2(get_global_id(0), get_global_id(1));
    if (cell.x < cells.x && cell.y < cells.y) {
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
                    chosen = make_int2(x, y);
                }
            }
        }
        points[cell.y * cells.x + cell.x] =
            point_at(chosen.x, chosen.y, size.x, nearest, color, rays, pinhole);
    }
    PROVE;
}
