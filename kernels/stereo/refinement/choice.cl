// How the network moves disparities about. It only gives logits to candidates, in eighths of a
// doubling. The likeliest is averaged with those on its own surface, so that no disparity is made
// up between two surfaces.

typedef struct {
    ints best;       // the likeliest candidate, as given
    ints disparity;
    ints kept, all;  // the weight on its surface, and of all candidates
} Choice;

// The low half of a candidate is its disparity. `logits` become the weights that were kept, 0..128.
INLINE Choice choose(const ints *candidates, ints *logits, const int count, int tolerance) {
    ints best = candidates[0], top = logits[0], kept = 0, all = 0, sum = 0;
    UNROLLED for (int i = 1; i < count; i++) {
        best = logits[i] > top ? candidates[i] : best;
        top = max(top, logits[i]);
    }
    UNROLLED for (int i = 0; i < count; i++) {
        ints behind = min(top - logits[i], (ints)(127)), weight = (128 - 8 * (behind & 7)) >> (behind >> 3);
        ints offset = disparity_in(candidates[i]) - disparity_in(best);
        logits[i] = magnitude(offset) <= tolerance ? weight : (ints)(0);
        all += weight;
        kept += logits[i];
        sum += logits[i] * offset;
    }
    return LITERAL(Choice){best, disparity_in(best) + with_sign_of(sum, quotients(magnitude(sum) + (kept >> 1), kept)), kept, all};
}

// A candidate's logit. The network's eight coefficients `c` weigh three cues, its `gap` in disparity
// from the central candidate, and its place in quarters of the candidates' spacing.
INLINE ints affinity(const ints c[8], ints candidate, ints first, ints second, ints third, ints gap, ints dx, ints dy) {
    ints sum = c[0] * first + c[1] * second + c[2] * third + (c[4] + with_sign_of(gap, c[3])) * log_size(gap) +
               (c[5] * dx + 4 * c[6]) * dx + (c[5] * dy + 4 * c[7]) * dy;
    return trust_in(candidate) + (sum >> 4);
}
