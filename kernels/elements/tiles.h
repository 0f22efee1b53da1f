/* The CPU's kernel for elements.h. This file is included once for each precision. */

/* Computes the results of TILE elements, from element `first` on. Their sums stay in vector
 * registers. */
SB_WIDE_LOOP static void SB_NAME(apply_to_tile)(const struct sb_element_operator op, int64_t first)
{
    typedef sb_real lanes __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(sb_real))));
    enum { LANES = VECTOR_BYTES / sizeof(sb_real) };
    const sb_real *fields[TILE];
    sb_real scales[TILE];
    for (int e = 0; e < TILE; e++) {
        int64_t element = sb_min(first + e, op.elements - 1);
        fields[e] = (const sb_real *)op.field + element * op.inputs;
        scales[e] = op.scales ? ((const sb_real *)op.scales)[element % op.period] : 1;
    }

    for (int left = 0; left < op.outputs; left += LANES) {
        lanes sums[TILE] = {{0}};
        for (int j = 0; j < op.inputs; j++) {
            lanes weights = *(const lanes *)((const sb_real *)op.transposed + j * op.pitch + left);
            SB_UNROLLED
            for (int e = 0; e < TILE; e++)
                sums[e] += weights * fields[e][j];
        }
        SB_UNROLLED
        for (int e = 0; e < TILE; e++) {
            int64_t element = sb_min(first + e, op.elements - 1);
            sb_real *result = (sb_real *)op.result + element * op.outputs + left;
            lanes scaled = sums[e] * scales[e];
            if (left + LANES <= op.outputs)
                *(lanes *)result = scaled;
            else
                memcpy(result, &scaled, (op.outputs - left) * sizeof(sb_real));
        }
    }
}
