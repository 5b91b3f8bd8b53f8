"""The host's compiler gives viper's integers, and never touches memory outside a buffer."""

import random
from array import array

import micropython
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook import layers
from offhook.viper import ptr8, ptr16, ptr32

int32 = st.integers(-(2**31), 2**31 - 1)


def wrapped(value):
    return (value + 2**31) % 2**32 - 2**31


@micropython.viper
def arithmetic(first: int, second: int, out: ptr32):
    out[0] = first + second
    out[1] = first * second
    out[2] = first << (second & 31)
    out[3] = first >> (second & 31)
    out[4] = first // ((second & 1023) + 1)
    out[5] = first % ((second & 1023) + 1)
    out[6] = first if first < second and not second & 1 else first ^ second


@micropython.viper
def read(data: object, index: int) -> int:
    return ptr8(data)[index] + ptr16(data)[index]


@micropython.viper
def sum_backwards(data: object, count: int) -> int:
    total = 0
    for index in range(count - 1, -1, -1):
        if index == 1:
            continue
        total += int(read(data, index))
    return total


@micropython.viper
def dot(weights: ptr8, inputs: ptr16, start: int, count: int) -> int:
    total = weight = 7
    for index in range(1, count):
        weight = (weights[start + index] << 24) >> 24
        total += weight * ((inputs[start + index] << 16) >> 16)
    return total + weight


@pytest.mark.parametrize("count", [0, 5, 16, 17, 18, 33, 70, 97])
def test_dot_products_of_any_length_are_exact_and_checked(count):
    choose = random.Random(count).choice
    weights = array("b", (choose((-128, 127, 3)) for _ in range(100)))
    inputs = array("h", (choose((-32768, 32767, -9)) for _ in range(100)))
    products = [weights[3 + index] * inputs[3 + index] for index in range(1, count)]
    assert dot(weights, inputs, 3, count) == 7 + sum(products) + (
        weights[2 + count] if products else 7
    )
    for start in (-2, 101 - count) if count else ():
        with pytest.raises(IndexError):
            dot(weights, inputs, start, count)


def random_layer(kind, inputs, outputs, rng):
    """Arguments for `run_layers`: extreme values, in pieces that are out of order."""
    pieces = array("i", rng.sample(range(0, 8 << 12, 1 << 12), 8))
    arena = array("h", rng.choices((-32768, 32767, -9, 300), k=4000))
    target, floor = 3000, rng.choice((0, -32768))
    skip = rng.choice((-1, target, target - outputs))
    fields = [kind, rng.randrange(0, 4000, 4), inputs, outputs, 2, inputs // 2, target, skip, floor]
    return rng.randbytes(8 << 12), pieces, arena, array("i", [0, *fields, 3])


@pytest.mark.parametrize("outputs", [2, 4, 16, 46, 80])
@pytest.mark.parametrize(("kind", "inputs"), [(0, 16), (0, 48), (0, 192), (1, 1), (1, 6), (1, 9)])
def test_tiles_give_the_plain_layers_integers(kind, inputs, outputs):
    for seed in range(6):
        data, pieces, arena, plan = random_layer(kind, inputs, outputs, random.Random(seed))
        before, expected = arena[:], arena[:]
        (layers._dense, layers._depthwise)[kind](data, pieces, expected, plan, 1)
        layers.run_layers(data, pieces, arena, plan)
        assert arena == expected != before


@pytest.mark.parametrize(("kind", "inputs"), [(0, 32), (1, 6)])
@pytest.mark.parametrize("field", [2, 5, 7])  # the weights, the source and the target
@pytest.mark.parametrize("place", [-2, 3990, 2**31 - 1])
def test_a_tile_stays_inside_its_buffers(kind, inputs, field, place):
    data, pieces, arena, plan = random_layer(kind, inputs, 16, random.Random(0))
    plan[field] = place
    with pytest.raises(IndexError):
        layers.run_layers(data[:3000] if field == 2 else data, pieces, arena, plan)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(int32, int32)
def test_integers_wrap_and_round_as_on_a_board(first, second):
    out = array("i", [0] * 7)
    arithmetic(first, second, out)
    shift, divisor = second & 31, (second & 1023) + 1
    chosen = first if first < second and not second & 1 else first ^ second
    sums = [first + second, first * second, first << shift, first >> shift]
    assert list(out) == [*map(wrapped, sums), *divmod(first, divisor), chosen]


def test_narrow_pointers_read_unsigned_and_kernels_call_kernels():
    assert sum_backwards(b"\xff" * 6, 3) == 2 * (255 + 65535)


@pytest.mark.parametrize("index", [-1, 3, 6, 2**31 - 1])
def test_an_index_outside_the_buffer_is_an_error(index):
    with pytest.raises(IndexError, match="read"):
        read(bytes(6), index)


def test_a_fault_in_a_callee_ends_the_caller_and_releases_the_buffer():
    data = bytearray(6)
    with pytest.raises(IndexError):
        sum_backwards(data, 4)
    data.extend(b"\1\0")  # a buffer that is still held cannot grow
    assert sum_backwards(data, 4) == 1


@pytest.mark.parametrize("arguments", [(b"ab",), ("ab", 0), (b"ab", "0")])
def test_wrong_arguments_are_type_errors(arguments):
    with pytest.raises(TypeError):
        read(*arguments)


def negate(value: int) -> int:
    return -value


def test_what_older_vipers_miscompile_is_refused():
    with pytest.raises(SyntaxError, match="-value"):
        micropython.viper(negate)
