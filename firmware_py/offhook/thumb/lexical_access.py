"""The tree walk of `offhook/tree_walk.py` in assembler."""

# ruff: noqa: F821
# mypy: ignore-errors
import micropython
from micropython import const

# Operand fields. An encoding's low halfword comes first in memory.
_N = const(1)
_M = const(1 << 16)  # also an immediate
_D = const(1 << 24)
_A = const(1 << 28)  # also what a load or store moves
_LR = const(14)

_ADD = const(0x0000_EB00)
_ADD_NUMBER = const(0x0000_F100)
_AND_NUMBER = const(0x0000_F000)
_CMP = const(0x0F00_EBB0)
_LDR = const(0x0000_F8D0)
_LDR_AT = const(0x0000_F850)  # ldr a, [n, m]
_LDR_AT_WORD = const(0x0020_F850)  # ldr a, [n, m, lsl #2]
_LDRB_AT = const(0x0000_F810)
_LDRB_NEXT_WORD = const(0x0B04_F810)  # ldrb a, [n], #4
_STR_NEXT = const(0x0B04_F840)  # str a, [n], #4
_SUB_NUMBER = const(0x0000_F1A0)
_LSL_8 = const(0x2000_0000)  # shifts of the operand m
_LSR_20 = const(0x5010_0000)

_PHONEME_MASK = const(127)
_LEAF_BIT = const(7)
_LINK_SHIFT = const(9)
_NODES_PER_PIECE = const(1012)
_WIDEST_BEAM = const(255)
_BEAM_STEP = const(8)
_DEAD = const(1000)
_NO_TOKEN = const(0x7FFFFF)
# The fields of the state.
_COUNT = const(0)
_CAPACITY = const(1)
_BEAM = const(2)
_BEST = const(3)
_SPENT = const(4)
# The fields of the walk's arguments.
_DATA = const(0)
_PIECES = const(1)
_OLD = const(2)
_OLD_END = const(3)
_NEW = const(4)
_NEW_END = const(5)  # of the room, and on return of the tokens
_COSTS = const(6)
_TO_MISSING = const(7)  # from a phoneme's cost to the cost of its having no place
_NOTHING = const(8)
_REBASE = const(9)
_LIMIT = const(10)
_LOWEST = const(11)


@micropython.viper
def advance(
    data: ptr32,
    pieces: ptr32,
    old: ptr32,
    new: ptr32,
    stack: object,
    costs: ptr8,
    blank: int,
    state: ptr32,
):
    """The open branches go on the processor's stack, so `stack` carries the arguments."""
    limit = state[_BEAM] + 2 * _BEAM_STEP
    if limit < costs[blank]:
        limit = costs[blank]
    walk = ptr32(stack)
    walk[_DATA] = int(data)
    walk[_PIECES] = int(pieces)
    walk[_OLD] = int(old)
    walk[_OLD_END] = int(old) + 4 * state[_COUNT]
    walk[_NEW] = int(new)
    walk[_NEW_END] = int(new) + 4 * state[_CAPACITY]
    walk[_COSTS] = int(costs)
    walk[_TO_MISSING] = blank + 1
    walk[_NOTHING] = costs[blank]
    walk[_REBASE] = state[_BEST]
    walk[_LIMIT] = limit if limit < _WIDEST_BEAM else _WIDEST_BEAM
    walk[_LOWEST] = _DEAD
    _walk(stack)
    state[_COUNT] = (walk[_NEW_END] - int(new)) >> 2
    state[_BEAM] = walk[_LIMIT] - walk[_LOWEST]
    state[_SPENT] += state[_BEST]
    state[_BEST] = walk[_LOWEST]


@micropython.asm_thumb
def _walk(r0):
    """Takes the arguments.

    r0 the node's word, r1 its cost after this place, r3 before it, r4 node, r7 the arguments,
    r5 where the parent's children end (0 for no parent), r6 its cost before, lr its cost after,
    r8 the next token's node, r9 limit, r10 costs, r11 old tokens, r12 new tokens.
    """
    push({r8, r9, r10, r11})
    mov(r7, r0)
    data(4, _LDR | 9 * _A | 7 * _N | 4 * _LIMIT * _M)
    data(4, _LDR | 10 * _A | 7 * _N | 4 * _COSTS * _M)
    data(4, _LDR | 11 * _A | 7 * _N | 4 * _OLD * _M)
    data(4, _LDR | 12 * _A | 7 * _N | 4 * _NEW * _M)
    mov(r5, 0)
    movw(r6, _DEAD)
    mov(lr, r6)
    data(4, _LDR | 2 * _A | 11 * _N)
    asr(r2, r2, 8)
    mov(r8, r2)

    label(jump)  # to the next token
    ldr(r2, [r7, 4 * _OLD_END])
    data(4, _CMP | 11 * _N | 2 * _M)
    beq_w(done)
    mov(r4, r8)
    b(visit)
    label(climb)
    cmp(r5, 0)
    beq(jump)
    pop({r5, r6, lr})
    label(arrive)
    cmp(r4, r5)
    bge(climb)

    label(visit)
    ldr(r0, [r7, 4 * _PIECES])
    ldr(r2, [r7, 4 * _DATA])
    lsr(r1, r4, 10)
    data(4, _LDR_AT_WORD | 0 * _A | 0 * _N | 1 * _M)
    lsl(r1, r4, 22)
    data(4, _ADD | 2 * _D | 2 * _N | 1 * _M | _LSR_20)
    data(4, _LDR_AT | 0 * _A | 0 * _N | 2 * _M)
    data(4, _AND_NUMBER | 2 * _D | 0 * _N | _PHONEME_MASK * _M)
    data(4, _ADD | 2 * _D | 2 * _N | 10 * _M)
    ldr(r3, [r7, 4 * _TO_MISSING])
    ldrb(r1, [r2, 0])
    data(4, _LDRB_AT | 2 * _A | 2 * _N | 3 * _M)
    add(r1, r1, r6)  # the place is this phoneme
    data(4, _ADD | 2 * _D | 2 * _N | _LR * _M)  # this phoneme has no place
    cmp(r2, r1)
    it(lt)
    mov(r1, r2)
    movw(r3, _DEAD)
    data(4, _CMP | 4 * _N | 8 * _M)
    bne(judge)

    data(4, _LDRB_NEXT_WORD | 3 * _A | 11 * _N)
    ldr(r2, [r7, 4 * _REBASE])
    sub(r3, r3, r2)
    ldr(r2, [r7, 4 * _NOTHING])
    add(r2, r2, r3)  # the place is nothing
    cmp(r2, r1)
    it(lt)
    mov(r1, r2)
    ldr(r2, [r7, 4 * _OLD_END])
    data(4, _CMP | 11 * _N | 2 * _M)
    beq(last_token)
    data(4, _LDR | 2 * _A | 11 * _N)
    asr(r2, r2, 8)
    mov(r8, r2)

    label(judge)
    data(4, _CMP | 1 * _N | 9 * _M)
    bgt(descend)
    ldr(r2, [r7, 4 * _LOWEST])
    cmp(r1, r2)
    it(lt)
    str(r1, [r7, 4 * _LOWEST])
    label(find_room)
    ldr(r2, [r7, 4 * _NEW_END])
    data(4, _CMP | 12 * _N | 2 * _M)
    beq(narrow)
    data(4, _ADD | 2 * _D | 1 * _N | 4 * _M | _LSL_8)
    data(4, _STR_NEXT | 2 * _A | 12 * _N)

    label(descend)
    lsr(r2, r0, _LEAF_BIT + 1)
    bcs(step)
    asr(r0, r0, _LINK_SHIFT)
    data(4, _CMP | 3 * _N | 9 * _M)
    it(gt)
    data(4, _CMP | 1 * _N | 9 * _M)
    ble(open_branch)
    data(4, _CMP | 8 * _N | 0 * _M)
    blt(open_branch)
    mov(r4, r0)  # nothing below can live
    b(arrive)
    label(open_branch)
    push({r5, r6, lr})
    mov(r5, r0)
    mov(r6, r3)
    mov(lr, r1)
    label(step)
    add(r4, 1)
    data(4, _ADD_NUMBER | 2 * _D | 4 * _N | (1024 - _NODES_PER_PIECE) * _M)
    lsl(r0, r2, 22)
    bne(arrive)
    mov(r4, r2)
    b(arrive)

    label(last_token)
    movwt(r8, _NO_TOKEN)
    b(judge)

    # Narrow the beam: r0 reads the new tokens, r2 is their end, and r12 keeps some.
    label(narrow)
    push({r0, r1, r3})
    data(4, _SUB_NUMBER | 9 * _D | 9 * _N | (_BEAM_STEP >> 1) * _M)
    ldr(r0, [r7, 4 * _NEW])
    mov(r12, r0)
    label(sift)
    ldrb(r3, [r0, 0])
    ldr(r1, [r0, 0])
    data(4, _CMP | 3 * _N | 9 * _M)
    it(le)
    data(4, _STR_NEXT | 1 * _A | 12 * _N)
    add(r0, 4)
    cmp(r0, r2)
    bne(sift)
    ldr(r1, [r7, 4 * _LOWEST])
    data(4, _CMP | 9 * _N | 1 * _M)
    bge(narrowed)
    mov(r9, r1)  # a tie among more entries than there are tokens: keep half
    ldr(r0, [r7, 4 * _NEW])
    sub(r2, r2, r0)
    lsr(r2, r2, 3)
    lsl(r2, r2, 2)
    data(4, _ADD | 12 * _D | 0 * _N | 2 * _M)
    label(narrowed)
    pop({r0, r1, r3})
    b(find_room)

    label(done)
    mov(r0, r12)
    str(r0, [r7, 4 * _NEW_END])
    mov(r0, r9)
    str(r0, [r7, 4 * _LIMIT])
    pop({r8, r9, r10, r11})
