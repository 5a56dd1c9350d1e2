// A pinhole with the reciprocals of its focal lengths, since devices do not divide alike.
typedef struct { float cx, cy, inverse_fx, inverse_fy; } InversePinhole;

// The direction (x/z, y/z) of a place in the image.
static float2 ray_of(InversePinhole pinhole, float2 pixel) {
    return (pixel - make_float2(pinhole.cx, pinhole.cy)) * make_float2(pinhole.inverse_fx, pinhole.inverse_fy);
}
