// Velocity in metres a second and time to contact in seconds, or NaN.

// One work-item a pixel: its growth is that of those of the four nodes around it that share its
// surface. `velocity` or `contact` may be null.
kernel void scene_velocity(global const float *flow, global const float *track, int2 size,
                           global const float *node_track, global const float *fit, int2 nodes,
                           InversePinhole pinhole, float at_one_metre, float seconds, float certainty,
                           global float *velocity, global float *contact, PROOF) {
    int x = get_global_id(0), y = get_global_id(1), pixel = y * size.x + x, area = size.x * size.y;
    if (x < size.x && y < size.y) {
        float disparity = track[pixel], change = track[area + pixel];
        float sum = 0.0f, precision = 0.0f, count = 0.0f;
        UNROLLED for (int i = 0; i < 4; i++) {
            int node = within((y + NODE_STEP / 2) / NODE_STEP - i / 2, nodes.y) * nodes.x +
                       within((x + NODE_STEP / 2) / NODE_STEP - i % 2, nodes.x);
            int second = nodes.x * nodes.y + node;
            bool same = (disparity > 0.0f) & (fabs(node_track[node] - disparity) < SURFACE(disparity)) &
                        (fabs(node_track[second] - change) < SURFACE(disparity));
            float weight = same ? fit[second] : 0.0f;
            sum += weight * fit[node];
            precision += weight;
            count += weight > 0.0f;
        }
        float growth = count > 0.0f ? sum / precision : NAN;
        if (velocity) {
            float z = at_one_metre / disparity, next_z = z / (1.0f + growth), rate = 1.0f / seconds;
            float2 ray = ray_of(pinhole, make_float2(x, y));
            float2 turn = make_float2(flow[pixel] * pinhole.inverse_fx, flow[area + pixel] * pinhole.inverse_fy);
            float forward = -growth * next_z * rate;
            float2 across = ray * forward + turn * (next_z * rate);
            velocity[3 * pixel] = across.x, velocity[3 * pixel + 1] = across.y, velocity[3 * pixel + 2] = forward;
        }
        if (contact) {
            bool certain = growth > 0.0f && growth * growth * precision > certainty * certainty * count;
            contact[pixel] = count == 0.0f ? NAN : certain ? seconds / growth : INFINITY;
        }
    }
    PROVE;
}
