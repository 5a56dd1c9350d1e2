// A ray caster for training scenes: convex solids with textures, holes, shadows and reflections.
//
// A work-item makes one pixel from four rays. x is to the right, y down and z ahead, in metres. The
// structs are rows of floats, in the order of the classes in render.py.

#define SIDE 512
#define LEVELS 8
#define TEXELS (SIDE * SIDE * 4 / 3)
#define FAR 1e4f

typedef struct { float number, texel, strength; } Texture;

// The part of a box that lies inside a quadric: with `roundness` 0 the box, with 1 an ellipsoid.
typedef struct {
    float centre[3], radii[3], roundness[3], axes[9];
    float albedo, gloss, mirror, clear, glow;
    Texture coarse, fine, holes;
} Solid;

typedef struct {
    float position[3], axes[9], focal, cx, cy;
    float lamp[3], lamp_reach, lamp_power, shadow, ambient, sky, clouds;
    float projector[3], dots, dot_size, dot_texture;
} View;

typedef struct { int solid; float distance; float3 normal; float2 place; } Hit;

#define VEC(array) ((float3)((array)[0], (array)[1], (array)[2]))
#define INTO(axes, v) ((float3)(dot(VEC(axes), v), dot(VEC(axes + 3), v), dot(VEC(axes + 6), v)))
#define OUT_OF(axes, v) (VEC(axes) * (v).x + VEC(axes + 3) * (v).y + VEC(axes + 6) * (v).z)

static float bilinear(global const float *atlas, int level, float2 place) {
    int side = SIDE >> level;
    atlas += (SIDE * SIDE - side * side) * 4 / 3;
    place = place / (1 << level) - 0.5f;
    float2 corner = floor(place), part = place - corner;
    int2 a = convert_int2(corner) & (side - 1), b = (a + 1) & (side - 1);
    return mix(mix(atlas[a.y * side + a.x], atlas[a.y * side + b.x], part.x),
               mix(atlas[b.y * side + a.x], atlas[b.y * side + b.x], part.x), part.y);
}

// A texture of unit variance at `place`, averaged over a `footprint`.
static float look_up(global const float *atlas, int number, float texel, float2 place, float footprint) {
    float level = clamp(log2(footprint / texel), 0.0f, LEVELS - 1.001f);
    atlas += number * TEXELS;
    place /= texel;
    return mix(bilinear(atlas, level, place), bilinear(atlas, (int)level + 1, place), level - floor(level));
}

static Hit cast(global const Solid *solids, int count, global const float *atlas, float3 from, float3 along, float reach) {
    Hit hit = {-1, reach};
    for (int i = 0; i < count; i++) {
        global const Solid *s = solids + i;
        float3 offset = from - VEC(s->centre), radii = VEC(s->radii), aside = cross(offset, along);
        if (dot(aside, aside) > dot(radii, radii)) continue;

        // Starting from the point nearest to the centre keeps thin and distant solids precise.
        float3 o = INTO(s->axes, offset) / radii, d = INTO(s->axes, along) / radii, roundness = VEC(s->roundness);
        float3 low = fmin((-1 - o) / d, (1 - o) / d), high = fmax((-1 - o) / d, (1 - o) / d);
        float2 faces = (float2)(fmax(low.x, fmax(low.y, low.z)), fmin(high.x, fmin(high.y, high.z))), ends = faces;
        float a = dot(d * roundness, d);
        if (a > 0) {
            float nearest = -dot(o * roundness, d) / a;
            float3 p = o + nearest * d;
            float inside = 1 - dot(p * roundness, p);
            if (inside < 0) continue;
            ends = (float2)(fmax(ends.x, nearest - sqrt(inside / a)), fmin(ends.y, nearest + sqrt(inside / a)));
        }
        for (int side = 0; side < 2 && ends.x < ends.y; side++) {
            float distance = side ? ends.y : ends.x;
            if (distance <= 0 || distance >= hit.distance) continue;
            float3 p = o + distance * d;
            bool is_flat = distance == (side ? faces.y : faces.x);
            float3 face = select((float3)0, sign(p), (side ? high : low) == distance);
            float3 normal = normalize(is_flat ? face : p * roundness / radii);
            float3 size = fabs(normal), q = p * radii;
            float2 place = !is_flat || size.z > 0.5f ? q.xy + (float2)(is_flat ? 0 : 0.5f * q.z, 0) : size.x > 0.5f ? q.zy : q.xz;
            if (s->holes.texel > 0 && look_up(atlas, s->holes.number, s->holes.texel, place, 0) < s->holes.strength) continue;
            hit = (Hit){i, distance, OUT_OF(s->axes, normal) * (side ? -1 : 1), place};
            break;
        }
    }
    return hit;
}

static float shade(global const Solid *solids, int count, global const float *atlas, global const View *view,
                   Hit hit, float3 point, float3 along, float footprint) {
    if (hit.solid < 0) {
        float2 direction = along.xy / (0.3f + fabs(along.z));
        return view->sky * exp(0.6f * along.y + view->clouds * look_up(atlas, 0, 0.004f, direction, 0));
    }
    global const Solid *s = solids + hit.solid;
    float2 place = hit.place + 37 * s->coarse.texel * hit.solid;
    float albedo = s->albedo * exp(s->coarse.strength * look_up(atlas, s->coarse.number, s->coarse.texel, place, footprint) +
                                   s->fine.strength * look_up(atlas, s->fine.number, s->fine.texel, place, footprint));
    float3 to_lamp = VEC(view->lamp) - point, lamp = normalize(to_lamp);
    float direct = view->lamp_power / (1 + dot(to_lamp, to_lamp) / (view->lamp_reach * view->lamp_reach));
    float facing = fmax(dot(hit.normal, lamp), 0.0f);
    if (view->shadow > 0 && facing > 0 && cast(solids, count, atlas, point, lamp, length(to_lamp)).solid >= 0) direct *= 1 - view->shadow;
    float light = view->ambient * (1 - 0.35f * hit.normal.y + 0.15f * hit.normal.x) + direct * facing;
    if (view->dots > 0) {
        float3 beam = INTO(view->axes, point - VEC(view->projector));
        light += view->dots * fmax(look_up(atlas, view->dot_texture, view->dot_size, view->focal * beam.xy / beam.z, 0), 0.0f);
    }
    float highlight = pow(fmax(dot(hit.normal, normalize(lamp - along)), 0.0f), 20 + 150 * s->albedo);
    return albedo * mix(light, 1.0f, s->glow) + s->gloss * direct * highlight;
}

// `depth` is that of the first surface at the pixel's centre, even where it is a mirror or glass.
kernel void render(global const Solid *solids, int count, global const float *atlas, global const View *view,
                   global float *radiance, global float *depth) {
    int x = get_global_id(0), y = get_global_id(1), pixel = y * get_global_size(0) + x;
    const float2 rays[5] = {(float2)(-0.375f, -0.125f), (float2)(0.125f, -0.375f), (float2)(0.375f, 0.125f), (float2)(-0.125f, 0.375f), (float2)(0, 0)};
    float sum = 0;
    for (int ray = 0; ray < 5; ray++) {
        float3 ahead = normalize((float3)(x + rays[ray].x - view->cx, y + rays[ray].y - view->cy, view->focal));
        float3 from = VEC(view->position), along = OUT_OF(view->axes, ahead);
        Hit first = cast(solids, count, atlas, from, along, FAR);
        depth[pixel] = first.distance * ahead.z;
        if (ray == 4) break;

        float3 point = from + first.distance * along, lift = 2e-4f * first.distance * first.normal;
        float facing = fabs(dot(first.normal, along)), footprint = 0.6f * first.distance / view->focal / sqrt(facing + 0.01f);
        float own = shade(solids, count, atlas, view, first, point + lift, along, footprint);
        if (first.solid >= 0) {
            global const Solid *s = solids + first.solid;
            for (int is_through = 0; is_through < 2; is_through++) {
                float share = is_through ? s->clear : fmin(s->mirror * (1 + 4 * pown(1 - facing, 4)), 0.9f);
                if (share <= 0) continue;
                float3 onward = is_through ? along : along - 2 * dot(along, first.normal) * first.normal;
                float3 start = point + (is_through ? -lift : lift);
                Hit second = cast(solids, count, atlas, start, onward, FAR);
                // Through glass, a ray first meets the same solid's far side.
                if (is_through && second.solid == first.solid) {
                    start += 1.002f * second.distance * onward - lift;
                    second = cast(solids, count, atlas, start, onward, FAR);
                }
                float3 end = start + 0.999f * second.distance * onward;
                own = mix(own, shade(solids, count, atlas, view, second, end, onward, footprint + 2 * second.distance / view->focal), share);
            }
        }
        sum += own;
    }
    radiance[pixel] = sum / 4;
}
