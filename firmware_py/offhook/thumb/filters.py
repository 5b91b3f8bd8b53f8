"""`offhook/filters.py` in assembler."""

# ruff: noqa: F821
# mypy: ignore-errors
import micropython
from micropython import const

# Operand fields. An encoding's low halfword comes first in memory.
_N = const(1)
_M = const(1 << 16)  # also an immediate, or a set of registers
_D = const(1 << 24)
_A = const(1 << 28)  # also what a load or store moves

_ADD_TWICE = const(0x0040_EB00)  # add d, n, m, lsl #1
_COUNT_DOWN = const(0x0001_F1B0)  # subs d, n, #1
_LDM = const(0x0000_E890)
_LDM_NEXT = const(0x0000_E8B0)  # "next" moves the pointer past what was moved
_LDR_NEXT = const(0x0B04_F850)
_SMLAD = const(0x0000_FB20)
_SSAT_16 = const(0x000F_F300)
_STM_NEXT = const(0x0000_E8A0)

# Correlating: two more samples into a register, two more of the pattern, and their products.
_SAMPLES = const(_LDR_NEXT | 9 * _N)
_PATTERN = const(_LDR_NEXT | 8 * _N | 10 * _A)
_SUM_0 = const(_SMLAD | 4 * _D | 10 * _N | 4 * _A)
_SUM_2 = const(_SMLAD | 5 * _D | 10 * _N | 5 * _A)
_SUM_4 = const(_SMLAD | 6 * _D | 10 * _N | 6 * _A)
_SUM_6 = const(_SMLAD | 7 * _D | 10 * _N | 7 * _A)

# Adapting, four taps at a time. A sample's low half is zero, so SMLAD multiplies top halves.
_PLAYED_4 = const(_LDM_NEXT | 9 * _N | 0x0F * _M)
_WEIGHTS_4 = const(_LDM_NEXT | 8 * _N | 0xF0 * _M)
_ECHO_0 = const(_SMLAD | 10 * _D | 0 * _N | 4 * _M | 10 * _A)
_ECHO_1 = const(_SMLAD | 10 * _D | 1 * _N | 5 * _M | 10 * _A)
_ECHO_2 = const(_SMLAD | 10 * _D | 2 * _N | 6 * _M | 10 * _A)
_ECHO_3 = const(_SMLAD | 10 * _D | 3 * _N | 7 * _M | 10 * _A)
_OLD_4 = const(_LDM | 8 * _N | 0xF0 * _M)
_MOVE_0 = const(_SMLAD | 4 * _D | 0 * _N | 12 * _M | 4 * _A)
_MOVE_1 = const(_SMLAD | 5 * _D | 1 * _N | 12 * _M | 5 * _A)
_MOVE_2 = const(_SMLAD | 6 * _D | 2 * _N | 12 * _M | 6 * _A)
_MOVE_3 = const(_SMLAD | 7 * _D | 3 * _N | 12 * _M | 7 * _A)
_NEW_4 = const(_STM_NEXT | 8 * _N | 0xF0 * _M)

_SUMS = const(160)
_PARTS = const(6)  # of 16 taps
# In bytes: from the work area to its first sample played and its gain, and from played to heard.
_PLAYED = const(4 * 96)
_GAIN = const(4 * 512)
_TO_HEARD = const(4 * 256)


@micropython.asm_thumb
def correlate(r0, r1, r2, r3):
    """Takes sums, pattern, samples and place. A pass gives four even lags, or four odd ones.

    Between passes:  r0 sums, r1 pattern, r2 samples, r3 the pattern's eights, r12 passes left
    In a pass:       r0-r3 eight samples in rotation, r4-r7 sums, r8 pattern, r9 samples,
                     r10 two of the pattern, r11 eights left
    """
    push({r8, r9, r10, r11})
    ldr(r4, [r3, 0])
    data(4, _ADD_TWICE | 2 * _D | 2 * _N | 4 * _M)
    ldr(r3, [r3, 4])
    lsr(r3, r3, 3)
    movw(r12, _SUMS // 4)

    label(four_lags)
    push({r0, r1, r2, r3})
    mov(r8, r1)
    mov(r9, r2)
    mov(r11, r3)
    mov(r4, 0)
    mov(r5, 0)
    mov(r6, 0)
    mov(r7, 0)
    data(4, _SAMPLES | 0 * _A, _SAMPLES | 1 * _A, _SAMPLES | 2 * _A)
    label(eight)
    data(4, _PATTERN, _SAMPLES | 3 * _A)
    data(4, _SUM_0 | 0 * _M, _SUM_2 | 1 * _M, _SUM_4 | 2 * _M, _SUM_6 | 3 * _M)
    data(4, _PATTERN, _SAMPLES | 0 * _A)
    data(4, _SUM_0 | 1 * _M, _SUM_2 | 2 * _M, _SUM_4 | 3 * _M, _SUM_6 | 0 * _M)
    data(4, _PATTERN, _SAMPLES | 1 * _A)
    data(4, _SUM_0 | 2 * _M, _SUM_2 | 3 * _M, _SUM_4 | 0 * _M, _SUM_6 | 1 * _M)
    data(4, _PATTERN, _SAMPLES | 2 * _A)
    data(4, _SUM_0 | 3 * _M, _SUM_2 | 0 * _M, _SUM_4 | 1 * _M, _SUM_6 | 2 * _M)
    data(4, _COUNT_DOWN | 11 * _D | 11 * _N)
    bne(eight)
    pop({r0, r1, r2, r3})
    str(r4, [r0, 0])
    str(r5, [r0, 8])
    str(r6, [r0, 16])
    str(r7, [r0, 24])
    # On by one lag after the even four, and by seven after the odd.
    add(r0, 4)
    add(r2, 2)
    mov(r4, r12)
    lsr(r4, r4, 1)
    bcc(next_pass)
    add(r0, 24)
    add(r2, 12)
    label(next_pass)
    data(4, _COUNT_DOWN | 12 * _D | 12 * _N)
    bne(four_lags)
    pop({r8, r9, r10, r11})
    mov(r0, 0)  # a large result would be allocated


@micropython.asm_thumb
def adapt(r0):
    """Takes the work area.

    Between samples:  r0 weights, r1 played, r2 samples left
    In a sample:      r0-r3 played, r4-r7 weights, r8 and r9 their pointers, r10 the echo and
                      then the step, r11 parts left, r12 a part's share of the step
    """
    push({r8, r9, r10, r11})
    movw(r1, _PLAYED)
    add(r1, r1, r0)
    mov(r2, _SUMS)

    label(sample)
    push({r0, r1, r2})
    mov(r8, r0)
    mov(r9, r1)
    movw(r10, 0)
    movw(r11, _PARTS)
    label(predict)
    data(4, _PLAYED_4, _WEIGHTS_4, _ECHO_0, _ECHO_1, _ECHO_2, _ECHO_3)
    data(4, _PLAYED_4, _WEIGHTS_4, _ECHO_0, _ECHO_1, _ECHO_2, _ECHO_3)
    data(4, _PLAYED_4, _WEIGHTS_4, _ECHO_0, _ECHO_1, _ECHO_2, _ECHO_3)
    data(4, _PLAYED_4, _WEIGHTS_4, _ECHO_0, _ECHO_1, _ECHO_2, _ECHO_3)
    data(4, _COUNT_DOWN | 11 * _D | 11 * _N)
    bne(predict)

    mov(r3, sp)
    ldr(r0, [r3, 0])
    ldr(r1, [r3, 4])
    mov(r8, r0)
    mov(r9, r1)
    movw(r2, _TO_HEARD)
    add(r2, r2, r1)
    ldr(r2, [r2, 0])
    asr(r2, r2, 16)
    mov(r3, r10)
    asr(r3, r3, 13)
    sub(r2, r2, r3)
    data(4, _SSAT_16 | 2 * _D | 2 * _N)
    movw(r3, _GAIN)
    add(r3, r3, r0)
    ldr(r4, [r3, 0])
    mul(r2, r4)
    ldr(r4, [r3, 4])
    asr(r2, r4)
    data(4, _SSAT_16 | 10 * _D | 2 * _N)

    movw(r11, _PARTS)
    label(move)
    mov(r0, r10)
    mov(r1, r11)
    sub(r1, 2)
    ble(shared)
    asr(r0, r1)
    label(shared)
    lsl(r0, r0, 16)
    mov(r12, r0)
    data(4, _PLAYED_4, _OLD_4, _MOVE_0, _MOVE_1, _MOVE_2, _MOVE_3, _NEW_4)
    data(4, _PLAYED_4, _OLD_4, _MOVE_0, _MOVE_1, _MOVE_2, _MOVE_3, _NEW_4)
    data(4, _PLAYED_4, _OLD_4, _MOVE_0, _MOVE_1, _MOVE_2, _MOVE_3, _NEW_4)
    data(4, _PLAYED_4, _OLD_4, _MOVE_0, _MOVE_1, _MOVE_2, _MOVE_3, _NEW_4)
    data(4, _COUNT_DOWN | 11 * _D | 11 * _N)
    bne(move)

    pop({r0, r1, r2})
    add(r1, 4)
    sub(r2, 1)
    bne_w(sample)
    pop({r8, r9, r10, r11})
    mov(r0, 0)
