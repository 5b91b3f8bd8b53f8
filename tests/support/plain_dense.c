// The baseline for the assembler: a dense layer as one would first write it in C.
#include <stdint.h>

typedef struct {
    int32_t bias_and_shift;
    int8_t weights[INPUTS];
} record_t;

void dense(const record_t *records, const int16_t *source, int16_t *target) {
    for (int frame = 0; frame < 4; frame++) {
        for (int channel = 0; channel < OUTPUTS; channel++) {
            int32_t sum = records[channel].bias_and_shift >> 5;
            for (int index = 0; index < INPUTS; index++) {
                sum += records[channel].weights[index] * source[frame * INPUTS + index];
            }
            sum >>= records[channel].bias_and_shift & 31;
            target[frame * OUTPUTS + channel] = sum < 0 ? 0 : sum > 32767 ? 32767 : sum;
        }
    }
}
