// From a packet's nine samples a pixel to one complex number for each frequency.
//
// packet     Sub-images of 11-bit codes, as the sensor sends them, and at least one more word.
// phasors    Six packed images: cos and sin of each frequency's phase offset, times its gain.
// signal     Six planes: the real and the imaginary part for each frequency, within 110,000 of 0.
// saturated  Packed: 1 where the safe rule rejects the pixel.
// ir, color  Packed, and may be null: the brightness, and its square root as B, G, R, 0.
//
// Unless `exact_reference` is set, the columns are read from right to left, which undoes the
// sensor's mirror for all later stages.

#define SATURATION_CODE 1024

// The code that starts `bit` bits into a stored row.
INLINE ints read_code(global const uint *row, ints bit) {
    ints word = bit >> 5, shift = bit & 31;
    return convert(int, gather(uint, row, word) >> convert(uint, shift) |
                            gather(uint, row + 1, word) << 1 << convert(uint, 31 - shift)) & 2047;
}

// A code is a sign, a 3-bit exponent and a 7-bit mantissa.
INLINE floats expand(ints code) {
    ints exponent = code >> 7 & 7, mantissa = code & 127;
    ints magnitude = exponent == 0 ? mantissa : (128 + mantissa) << exponent >> 1;
    return convert(float, code == SATURATION_CODE ? 32767 : code > 1023 ? -magnitude : magnitude);
}

kernel void demodulate(global const uint *packet, global const float *phasors, int2 size,
                       int exact_reference, global float *signal, global uchar *saturated,
                       global ushort *ir, global uint *color, PROOF) {
    FOR_PIXELS(size.x, size.y) {
        int pixel = y * size.x + x, area = size.x * size.y;
        signal += plane_index(size, x, y);

        // The lower half of the rows is stored bottom up, and a stored row holds every fourth pixel in
        // each quarter.
        int row_words = size.x / 32 * 11;
        packet += (y < size.y / 2 ? y : size.y / 2 * 3 - 1 - y) * row_words;
        ints column = exact_reference ? x + LANE : size.x - 1 - x - LANE;
        ints bit = 11 * ((column & 3) * (size.x / 4) + (column >> 2));

        floats amplitudes = 0.0f;
        ints rejected = 0;
#pragma unroll
        for (int frequency = 0; frequency < 3; frequency++) {
            floats samples[3];
            ints clipped = 0;
#pragma unroll
            for (int step = 0; step < 3; step++) {
                ints code = read_code(packet + (3 * frequency + step) * size.y * row_words, bit);
                code = is_measured_column(size, x) ? code : 0;
                clipped = code == SATURATION_CODE ? (ints)!exact_reference : clipped;
                samples[step] = expand(code);
            }
            floats real = samples[0] - 0.5f * (samples[1] + samples[2]);
            floats imaginary = 0.8660254f * (samples[2] - samples[1]);
            // In libfreenect2, equal samples do not quite cancel: rounding 2 pi / 3 leaves a trace at
            // 240 degrees. Both its phase and its not being zero bear on later stages.
            floats trace = real == 0.0f && imaginary == 0.0f ? 0x1p-24f * samples[0] : 0.0f;
            real -= 0.5f * trace;
            imaginary -= 0.8660254f * trace;

            floats cosine = load(phasors + 2 * frequency * area + pixel);
            floats sine = load(phasors + (2 * frequency + 1) * area + pixel);
            floats re = clipped != 0 ? 0.0f : real * cosine - imaginary * sine;
            floats im = clipped != 0 ? 0.0f : real * sine + imaginary * cosine;
            store(re, signal + 2 * frequency * plane_length(size));
            store(im, signal + (2 * frequency + 1) * plane_length(size));
            amplitudes += clipped != 0 ? 65535.0f : 2.0f / 3.0f * sqrt(re * re + im * im);
            rejected |= clipped;
        }
        LANES_AT(global, uchar, saturated + pixel) = convert(uchar, rejected);

        floats brightness = 16.0f / 3.0f * amplitudes;
        brightness = brightness < 65535.0f ? brightness : 65535.0f;
        if (ir) LANES_AT(global, ushort, ir + pixel) = convert(ushort, convert(int, brightness + 0.5f));
        if (color) {
            ints grey = convert(int, sqrt(GREY_GAIN * brightness));
            LANES_AT(global, uint, color + pixel) = convert(uint, (grey < 255 ? grey : 255) * 0x010101);
        }
    }
    PROVE;
}
