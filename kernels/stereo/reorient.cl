// Transposes or mirrors a grey image, so that the matcher only ever searches leftwards along rows.
//
// One work-item a target pixel. `walk` is the source offset of the first one, then the steps for
// a column and for a row.
kernel void reorient(global const uchar *source, global uchar *target, int2 size, int4 walk) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < size.x && y < size.y) target[y * size.x + x] = source[walk.x + x * walk.y + y * walk.z];
}
