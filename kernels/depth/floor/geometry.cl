// What the floor's kernels share. The structs are described in src/depth/floor/layout.rs.
//
// Nothing is fused, and nothing is divided or rooted by the device's own means, so that all devices
// give the same bits.

typedef struct { float x, y, z; } Vector;
typedef struct { Vector up, ahead, left; float height; int support; } Level;
typedef struct { int first, clear, drop, drop_height, measured, unknown, too_near; uint marks[SLICES]; } Walk;
typedef struct { Level levels[2]; Walk walks[MAX_BEARINGS]; } Survey;
typedef struct {
    int width, height;
    float fx, fy, cx, cy, inverse_fx, inverse_fy;
    float corner_x, corner_y, across_x, across_y, upward_x, upward_y;
    float baseline_x, baseline_y, margin_x, margin_y;
    float nearest, error_per_code, relative_error;
} Camera;

// A depth view, with packed rows. `rays` and `deviation` are there if HAS_LENS and HAS_DEVIATION.
#define VIEW \
    global const float *restrict depth, global const uchar *restrict deviation, global const float2 *restrict rays, Camera c

INLINE Vector vector(float x, float y, float z) { return LITERAL(Vector){x, y, z}; }
INLINE Vector scaled(Vector a, float factor) { return vector(a.x * factor, a.y * factor, a.z * factor); }
INLINE Vector plus(Vector a, Vector b) { return vector(a.x + b.x, a.y + b.y, a.z + b.z); }
INLINE float inner(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE Vector outer(Vector a, Vector b) {
    return vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
INLINE float magnitude(float value) { return as_float(as_int(value) & INT_MAX); }

// Newton's method, for a positive value.
INLINE float inverse_root(float value) {
    float estimate = as_float(0x5f3759df - (as_int(value) >> 1));
    UNROLLED for (int step = 0; step < 3; step++) estimate *= 1.5f - 0.5f * value * estimate * estimate;
    return estimate;
}

// For either sign. What is nearly zero gives zero.
INLINE float inverse(float value) {
    const bool is_sound = magnitude(value) > 1e-12f;
    const float root = inverse_root(is_sound ? magnitude(value) : 1.0f);
    return is_sound ? (value < 0.0f ? -root : root) * root : 0.0f;
}

// The ray (x, y, 1) through a place in the view, which runs from 0 to 1 across and upwards.
INLINE float ray_x(Camera c, float across, float upward) { return c.corner_x + across * c.across_x + upward * c.upward_x; }
INLINE float ray_y(Camera c, float across, float upward) { return c.corner_y + across * c.across_y + upward * c.upward_y; }

INLINE bool is_in_image(Camera c, float column, float row) {
    return (column >= 0.0f) & (column < c.width) & (row >= 0.0f) & (row < c.height);
}

// The pixel that looks along the ray (x, y, 1), or -1. The ray becomes that pixel's own. A lens is
// undone in one step from the pinhole's pixel.
INLINE int pixel_along(Camera c, global const float2 *rays, float *x, float *y) {
    float column = *x * c.fx + c.cx + 0.5f, row = *y * c.fy + c.cy + 0.5f;
    if (HAS_LENS && is_in_image(c, column, row)) {
        const int guess = (int)row * c.width + (int)column;
        column = (int)column + 0.5f + (*x - rays[guess].x) * c.fx;
        row = (int)row + 0.5f + (*y - rays[guess].y) * c.fy;
    }
    const bool is_inside = is_in_image(c, column, row);
    const int i = (int)(is_inside ? column : 0.0f), j = (int)(is_inside ? row : 0.0f), pixel = j * c.width + i;
    *x = HAS_LENS ? rays[pixel].x : (i - c.cx) * c.inverse_fx;
    *y = HAS_LENS ? rays[pixel].y : (j - c.cy) * c.inverse_fy;
    return is_inside ? pixel : -1;
}
