// Moves a depth image into another camera, and that camera's colours into the depth image.
//
// Every image has packed rows. The other camera is taken as a pinhole, whose image is `target`, at
// most 8000 pixels a side. `nearest` has a word for each of its pixels: the millimetres of the
// nearest surface, or NONE. A place is x and y in its lower and upper half, in 1/8 pixel from BIAS
// pixels outside the image. Each kernel makes a pixel a work-item, or on a CPU a row.
//
// Every product is rounded by itself, and there is no division, so all devices give the same bits.

#define NONE 0xffffffffu
#define BIAS 64
#define PLACE_X(place) (int)((place) & 0xffff)
#define PLACE_Y(place) (int)((place) >> 16)
#define times unfused_product
// Unlike min and max, these are no function calls that could keep a loop scalar.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))

// `ray` takes a pixel (x, y, 1) at depth 1 to the target's (x z, y z, z), and `shift` is added at any
// depth. `reach` is half of what a pixel covers in the target, and `end` where places stop.
typedef struct {
    float ray[9], shift[3];
    float end_x, end_y;
    int reach_x, reach_y;
} Reprojection;

// Newton's method, from an estimate that is within an eighth.
INLINE float reciprocal(float value) {
    float estimate = as_float(0x7ef311c7 - as_int(value));
    UNROLLED for (int step = 0; step < 3; step++) estimate = times(estimate, 2.0f - times(value, estimate));
    return estimate;
}

// Whether two depths in millimetres are within a sixteenth of each other.
INLINE bool is_one_surface(int a, int b) {
    return 16 * (a > b ? a - b : b - a) < a;
}

kernel void clear_nearest(global uint *restrict nearest, int2 target, PROOF) {
    const int y = get_global_id(1), width = target.x;
    if (y < target.y) {
        FOR_COLUMNS(x, width) nearest[y * width + x] = NONE;
    }
    PROVE;
}

// Each pixel's place and millimetres in the target; 0 millimetres where it has none. Both end
// in one more entry, which `cover` reads beside the last pixel.
kernel void reproject(global const float *restrict depth, int2 size, Reprojection r, global uint *restrict places,
                      global ushort *restrict millimetres, PROOF) {
    const int y = get_global_id(1), width = size.x;
    if (y < size.y) {
        const float row_u = times(r.ray[1], y) + r.ray[2], row_v = times(r.ray[4], y) + r.ray[5];
        const float row_w = times(r.ray[7], y) + r.ray[8];
        FOR_COLUMNS(x, width) {
            const float given = depth[y * width + x], z = (given > 0.0f) & (given < 1000.0f) ? given : 0.0f;
            const float w = times(times(r.ray[6], x) + row_w, z) + r.shift[2];
            const bool is_ahead = (z > 0.0f) & (w > 0.01f) & (w < 65.5f);
            const float scale = reciprocal(is_ahead ? w : 1.0f);
            const float u = times(times(times(r.ray[0], x) + row_u, z) + r.shift[0], scale);
            const float v = times(times(times(r.ray[3], x) + row_v, z) + r.shift[1], scale);
            const bool is_seen = is_ahead & (u >= 0.0f) & (u < r.end_x) & (v >= 0.0f) & (v < r.end_y);
            places[y * width + x] = (int)(is_seen ? u : 0.0f) | (uint)(int)(is_seen ? v : 0.0f) << 16;
            millimetres[y * width + x] = (int)(is_seen ? times(w, 1000.0f) + 0.5f : 0.0f);
        }
        if (y == size.y - 1 && get_global_id(0) == 0) places[size.y * width] = millimetres[size.y * width] = 0;
    }
    PROVE;
}

// The first pixel of the target that a pixel covers along one axis, and how many, up to 255. It is
// stretched to meet its neighbours on the same surface, so that no crack opens between them.
#define SPAN(first, count, own, right, below, diagonal, reach, extent)                               \
    const int first##_least = LESSER(own - reach, LESSER(LESSER(right, below), diagonal) + reach);   \
    const int first##_most = GREATER(own + reach, GREATER(GREATER(right, below), diagonal) - reach); \
    const int first = GREATER((first##_least + 7 >> 3) - BIAS, 0);                                   \
    const int count = GREATER(LESSER(LESSER((first##_most + 7 >> 3) - BIAS, extent) - first, 255), 0)

// The rectangle that each pixel covers: in `corners` the index of its first pixel, and in `patches`
// its millimetres, width and height, in 16, 8 and 8 bits from the lowest.
kernel void cover(global const uint *restrict places, global const ushort *restrict millimetres, int2 size,
                  Reprojection r, int2 target, global uint *restrict corners, global uint *restrict patches, PROOF) {
    const int y = get_global_id(1), width = size.x, target_width = target.x, target_height = target.y;
    if (y < size.y) {
        const int down = y + 1 < size.y ? width : 0, reach_x = r.reach_x, reach_y = r.reach_y;
        FOR_COLUMNS(x, width) {
            const int pixel = y * width + x, z = millimetres[pixel];
            const uint own = places[pixel], to_right = places[pixel + 1], to_below = places[pixel + down];
            const uint to_diagonal = places[pixel + down + 1];
            const bool has_right = x + 1 < width;
            const uint right = has_right & is_one_surface(z, millimetres[pixel + 1]) ? to_right : own;
            const uint below = is_one_surface(z, millimetres[pixel + down]) ? to_below : own;
            const uint diagonal = has_right & is_one_surface(z, millimetres[pixel + down + 1]) ? to_diagonal : own;
            SPAN(u, columns, PLACE_X(own), PLACE_X(right), PLACE_X(below), PLACE_X(diagonal), reach_x, target_width);
            SPAN(v, rows, PLACE_Y(own), PLACE_Y(right), PLACE_Y(below), PLACE_Y(diagonal), reach_y, target_height);
            corners[pixel] = v * target_width + u;
            patches[pixel] = (z > 0) & (columns > 0) & (rows > 0) ? z | columns << 16 | (uint)rows << 24 : 0;
        }
    }
    PROVE;
}

kernel void splat(global const uint *restrict corners, global const uint *restrict patches, int2 size,
                  global uint *nearest, int pitch, PROOF) {
    const int y = get_global_id(1), width = size.x;
    if (y < size.y) {
        FOR_COLUMNS(x, width) {
            const uint patch = patches[y * width + x], z = patch & 0xffff, corner = corners[y * width + x];
            if (patch >> 16 == 0x101) {
                atomic_min(nearest + corner, z);
            } else {
                for (int row = 0; row < (int)(patch >> 24); row++)
                    for (int column = 0; column < (int)(patch >> 16 & 255); column++)
                        atomic_min(nearest + corner + row * pitch + column, z);
            }
        }
    }
    PROVE;
}

// The camera's own pixels, as 16 bits with 0 for none. `lens` is null, or has for each the pixel of
// `nearest` that shows the same, or -1.
kernel void aligned_depth(global const uint *restrict nearest, global const int *restrict lens, int2 target,
                          global ushort *restrict out, PROOF) {
    const int y = get_global_id(1), width = target.x;
    if (y < target.y) {
        FOR_COLUMNS(x, width) {
            const int pixel = lens ? lens[y * width + x] : y * width + x;
            const uint z = pixel < 0 ? NONE : nearest[pixel];
            out[y * width + x] = z == NONE ? 0 : z;
        }
    }
    PROVE;
}

// The colour of each pixel that the other camera sees; `own` where it is hidden from that, or lies
// outside its image, which `blind` marks if it is not null.
kernel void paint(global const uint *restrict places, global const ushort *restrict millimetres, int2 size,
                  global const uint *restrict nearest, global const uint *restrict colors,
                  global const uchar *restrict blind, int2 target, global const uint *restrict own,
                  global uint *restrict out, PROOF) {
    const int y = get_global_id(1), width = size.x;
    if (y < size.y) {
        FOR_COLUMNS(x, width) {
            const int pixel = y * width + x, z = millimetres[pixel];
            const int u = (PLACE_X(places[pixel]) + 4 >> 3) - BIAS, v = (PLACE_Y(places[pixel]) + 4 >> 3) - BIAS;
            uint color = own[pixel];
            if (z && u >= 0 && u < target.x && v >= 0 && v < target.y) {
                const int there = v * target.x + u;
                if ((uint)(z - z / 16) <= nearest[there] && !(blind && blind[there])) color = colors[there];
            }
            out[pixel] = color;
        }
    }
    PROVE;
}
