// Smooths the signal, and keeps each pixel's HYPOTHESES best ways of unwrapping its three phases.
//
// candidates  For each triple of wrap counts: what it adds to the distances' differences 0 - 1,
//             0 - 2 and 1 - 2 (in units of 625 mm), and to the fused phase.
// voters      Two planes for each hypothesis, best first: its fused phase, from 0 to 9, times
//             PHASE_SCALE, and its weight, from 0 to 1. A saturated pixel has zeros in both.
//
// A hypothesis past `max_phase` gets no weight.

// Magnitudes of 4.5 and more have a phase worth comparing.
#define STRONG_POWER 20.25f

// By frequency: the fit of phase noise to amplitude.
constant float4 NOISE_MODEL[3] = {
    {0.8211288451f, 0.002601348899f, 3.549793908f, 5.64173671f},
    {1.259642407f, 0.005478390508f, 4.335841127f, 4.31705182f},
    {0.6447928035f, 0.0009627273649f, 3.368205575f, 6.84453530f},
};

// The joint bilateral filter of one frequency: a strong pixel mixes only with strong ones of a
// like phase, and a weak one with all nine.
INLINE void smooth(global const float *real, global const float *imaginary, int stride,
                   floats *re, floats *im) {
    floats power = *re * *re + *im * *im, sum_re = 0.0f, sum_im = 0.0f, total = 0.0f;
    ints strong = power >= STRONG_POWER, gap = 0;
    for (int dy = -1; dy <= 1; dy++) {
#pragma unroll
        for (int dx = -1; dx <= 1; dx++) {
            floats other_re = load(real + dy * stride + dx);
            floats other_im = load(imaginary + dy * stride + dx);
            floats other_power = other_re * other_re + other_im * other_im;
            floats cosine = (*re * other_re + *im * other_im) * rsqrt(power * other_power + 1e-9f);
            floats alike = decay(2.5f * 1.442695f * M_LOG2E_F * (1.0f - cosine));
            floats weight = strong ? (other_power >= STRONG_POWER ? alike : 0.0f) : 1.0f;
            weight *= dx && dy ? 0.1069973f : dx || dy ? 0.1131098f : 0.1195716f;
            sum_re += weight * other_re;
            sum_im += weight * other_im;
            total += weight;
            gap |= other_power == 0.0f;
        }
    }
    floats scale = !strong && gap ? 0.0f : 1.0f / total;
    *re = sum_re * scale;
    *im = sum_im * scale;
}

// The angle of (re, im) in turns, from 0 to 1, to 1e-7; 0 at the origin. A CPU's atan2 would take
// longer than all the rest of this stage.
INLINE floats turns(floats re, floats im) {
    floats across = fabs(re), up = fabs(im);
    floats ratio = (up < across ? up : across) / ((up < across ? across : up) + 1e-30f);
    floats square = ratio * ratio, series = 0.001084070f;
    series = -0.021061381f + square * (0.012672267f + square * (-0.005348086f + square * series));
    series = 0.159154324f + square * (-0.053026234f + square * (0.031525079f + square * series));
    floats angle = ratio * series;
    angle = up > across ? 0.25f - angle : angle;
    angle = re < 0.0f ? 0.5f - angle : angle;
    return im < 0.0f ? 1.0f - angle : angle;
}

// In radians. The fit is not monotonic, and trusts amplitudes near zero.
INLINE floats phase_noise(floats amplitude, float4 model) {
    floats ratio = fabs((model.x - model.y * amplitude) * amplitude - model.z);
    floats strong = 2.0f * M_PI_F * turns(sqrt(fabs(ratio * ratio - 1.0f)), 1.0f);
    floats weak = M_PI_2_F * (amplitude > model.w ? model.w / amplitude : 1.0f);
    floats noise = ratio > 1.0f ? strong : weak;
    return noise > 0.001f ? noise : 0.001f;
}

// One frequency's wrapped phase, in turns. Its amplitude and variance are added to the sums.
INLINE floats wrapped_phase(global const float *signal, int2 size, int frequency, bool is_smoothed,
                            floats *amplitudes, floats *variance) {
    global const float *real = signal + 2 * frequency * plane_length(size), *imaginary = real + plane_length(size);
    floats re = load(real), im = load(imaginary);
    if (is_smoothed) smooth(real, imaginary, plane_stride(size), &re, &im);
    floats amplitude = 2.0f / 3.0f * sqrt(re * re + im * im);
    floats noise = phase_noise(amplitude, NOISE_MODEL[frequency]);
    *amplitudes += amplitude;
    *variance += noise * noise;
    return turns(re, im);
}

kernel void unwrap_phases(global const float *signal, global const uchar *saturated,
                          constant float4 *candidates, int2 size, int bilateral, float max_phase,
                          global float *voters, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        int length = plane_length(size);
        signal += plane_index(size, x, y);
        voters += plane_index(size, x, y);
        ints inner = is_measured_column(size, x);

        floats wrapped[3], amplitudes = 0.0f, variance = 0.0f;
        // The outer columns are zero, and stay so.
        bool is_smoothed = bilateral && y > 0 && y < size.y - 1;
        wrapped[0] = wrapped_phase(signal, size, 0, is_smoothed, &amplitudes, &variance);
        wrapped[1] = wrapped_phase(signal, size, 1, is_smoothed, &amplitudes, &variance);
        wrapped[2] = wrapped_phase(signal, size, 2, is_smoothed, &amplitudes, &variance);

        floats first = 3.0f * wrapped[0], second = 15.0f * wrapped[1], third = 2.0f * wrapped[2];
        floats costs[HYPOTHESES], wraps[HYPOTHESES];
#pragma unroll
        for (int rank = 0; rank < HYPOTHESES; rank++) costs[rank] = INFINITY, wraps[rank] = 0.0f;
        for (int index = 0; index < CANDIDATES; index++) {
            float4 candidate = candidates[index];
            floats a = first - second + candidate.x, b = first - third + candidate.y;
            floats c = second - third + candidate.z, cost = a * a + 10.0f * b * b + 1.0218f * c * c;
            // Insertion into the sorted list, from its end.
#pragma unroll
            for (int rank = HYPOTHESES - 1; rank >= 0; rank--) {
                ints better = cost < costs[rank];
                if (rank < HYPOTHESES - 1) {
                    costs[rank + 1] = better ? costs[rank] : costs[rank + 1];
                    wraps[rank + 1] = better ? wraps[rank] : wraps[rank + 1];
                }
                costs[rank] = better ? cost : costs[rank];
                wraps[rank] = better ? candidate.w : wraps[rank];
            }
        }

        ints usable = convert(int, LANES_AT(global, uchar, saturated + y * size.x + x)) == 0;
        ints votes = usable && inner && (ints)y > 0 && amplitudes < 26214.0f;
#pragma unroll
        for (int rank = 0; rank < HYPOTHESES; rank++) {
            floats phase = (wrapped[0] + wrapped[1] + wrapped[2]) * (1.0f / 3.0f) + wraps[rank];
            floats weight = decay(M_LOG2E_F * (variance * (1.0f / 6.0f) + costs[rank] * 0.25f));
            store(usable ? phase * PHASE_SCALE : 0.0f, voters + 2 * rank * length);
            store(votes && phase <= max_phase ? weight : 0.0f, voters + (2 * rank + 1) * length);
        }
    }
    PROVE;
}
