// Transposes or mirrors a grey image, so that the matcher only ever searches leftwards along rows.
//
// One work-item a target pixel. `strides` lead through the source.
kernel void reorient(global const uchar *source, global uchar *target, int2 size, Strides strides, PROOF) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < size.x && y < size.y) target[y * size.x + x] = source[offset_of(strides, x, y)];
    PROVE;
}
