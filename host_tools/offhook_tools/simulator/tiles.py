"""Builds the machine code of a tile: some channels of one layer, for all four frames at once.

The arithmetic is that of `offhook/layers.py`, whose docstring describes the records. Every stretch
that a tile reads or writes is checked against its buffer first.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import Any, Protocol

from llvmlite import ir

BYTE, SHORT, INT, SIZE = map(ir.IntType, (8, 16, 32, 64))
FRAMES = 4
PIECE_BYTES = 4048


class Translator(Protocol):
    """What a tile needs of the translator that calls it."""

    code: Any
    slots: Any

    def evaluate(self, node: ast.expr) -> Any: ...
    def integer(self, node: ast.expr) -> Any: ...
    def set_integer(self, name: str, value: Any) -> None: ...
    def stop_if(self, condition: Any, node: ast.expr) -> None: ...


class Tile:
    """Reads the variables of the kernel that calls it by their names, and advances `address`."""

    def __init__(self, translator: Translator, node: ast.expr, channels: int) -> None:
        self._translator, self._node, self._channels = translator, node, channels
        self._code = translator.code

    def dense(self, step: int) -> None:
        code, inputs = self._code, self._integer("inputs")
        records = self._records("4 + inputs")
        sources = [self._arena(f"source + {frame} * stride", inputs) for frame in range(FRAMES)]
        sums = self._sums(FRAMES * self._channels, step // 2)
        with self._counting(inputs, step) as index:
            place = code.add(index, INT(4))
            weights = [self._load(code.gep(record, [place]), BYTE, step) for record in records]
            for source, slots in zip(
                sources, batched(sums, self._channels, strict=True), strict=True
            ):
                values = self._load(code.gep(source, [index]), SHORT, step)
                for weight, slot in zip(weights, slots, strict=True):
                    products = code.mul(weight, values)
                    self._add(slot, self._fold(products, products, range(0, step, 2), 1))
        self._finish(self._totals([code.load(slot) for slot in sums]), records)

    def depthwise(self) -> None:
        code, taps, outputs = self._code, self._integer("inputs"), self._integer("outputs")
        records = self._records("(inputs + 7) >> 2 << 2")
        length = self._integer(f"(inputs + {FRAMES - 2}) * outputs + {self._channels}")
        source, sums = self._arena("source", length), self._sums(FRAMES, self._channels)
        with self._counting(taps, 1) as tap:
            weights = self._gather(
                [code.gep(one, [code.add(tap, INT(4))]) for one in records], BYTE
            )
            for frame, slot in enumerate(sums):
                at = code.gep(source, [code.mul(code.add(tap, INT(frame)), outputs)])
                self._add(slot, code.mul(weights, self._load(at, SHORT, self._channels)))
        self._finish(self._join([code.load(slot) for slot in sums]), records)

    def _finish(self, sums: Any, records: list[Any]) -> None:
        """`sums` has a lane for each frame and channel. Bias, shift, add the skip, clamp, store."""
        code, channels = self._code, self._channels
        headers = self._join([self._gather(records, INT)] * FRAMES)
        lanes = sums.type.count
        biases = code.ashr(headers, self._spread(INT(5), lanes))
        shifts = code.and_(headers, self._spread(INT(31), lanes))
        (slot,) = self._sums(1, lanes)
        self._add(slot, code.ashr(code.add(sums, biases), shifts))
        with code.if_then(code.icmp_signed("!=", self._integer("has_skip"), INT(0))):
            self._add(
                slot, self._join([self._load(at, SHORT, channels) for at in self._rows("skip")])
            )
        values = code.load(slot)
        for comparison, bound in (("<", self._integer("floor")), (">", INT(32767))):
            bounds = self._spread(bound, lanes)
            values = code.select(code.icmp_signed(comparison, values, bounds), bounds, values)
        values = code.trunc(values, ir.VectorType(SHORT, lanes))
        for frame, at in enumerate(self._rows("target")):
            row = self._pick(values, values, range(frame * channels, (frame + 1) * channels))
            code.store(row, code.bitcast(at, ir.PointerType(row.type)), align=1)

    def _records(self, size: str) -> list[Any]:
        """Where each channel's record is. One never crosses the end of a piece."""
        records = []
        for _ in range(self._channels):
            fits = f"(address & 4095) + ({size}) <= {PIECE_BYTES}"
            start = self._integer(f"address if {fits} else (address | 4095) + 1")
            self._translator.set_integer("address", start)
            first = self._integer("pieces[address >> 12] + (address & 4095)")
            records.append(self._stretch("data", BYTE, first, self._integer(size)))
            self._translator.set_integer("address", self._integer(f"address + ({size})"))
        return records

    def _rows(self, start: str) -> list[Any]:
        length = INT(self._channels)
        return [self._arena(f"{start} + {frame} * outputs", length) for frame in range(FRAMES)]

    def _arena(self, start: str, length: Any) -> Any:
        return self._stretch("arena", SHORT, self._integer(start), length)

    def _stretch(self, name: str, item: ir.IntType, start: Any, length: Any) -> Any:
        code, buffer = self._code, self._translator.evaluate(ast.Name(name)).code
        start, length = code.zext(start, SIZE), code.zext(length, SIZE)  # a negative one is huge
        end = code.mul(code.add(start, length), SIZE(item.width // 8))
        self._translator.stop_if(
            code.icmp_unsigned(">", end, code.extract_value(buffer, 1)), self._node
        )
        return code.gep(code.bitcast(code.extract_value(buffer, 0), ir.PointerType(item)), [start])

    def _integer(self, viper: str) -> Any:
        return self._translator.integer(ast.parse(viper, mode="eval").body)

    @contextmanager
    def _counting(self, stop: Any, step: int) -> Iterator[Any]:
        """A loop that turns at least once."""
        code = self._code
        before, inside, after = code.block, code.append_basic_block(), code.append_basic_block()
        code.branch(inside)
        code.position_at_end(inside)
        index = code.phi(INT)
        index.add_incoming(INT(0), before)
        yield index
        following = code.add(index, INT(step), flags=["nsw", "nuw"])
        index.add_incoming(following, code.block)
        code.cbranch(code.icmp_signed("<", following, stop), inside, after)
        code.position_at_end(after)

    def _sums(self, count: int, lanes: int) -> list[Any]:
        kind = ir.VectorType(INT, lanes)
        slots = [self._translator.slots.alloca(kind) for _ in range(count)]
        for slot in slots:
            self._code.store(kind(None), slot)
        return slots

    def _add(self, slot: Any, vector: Any) -> None:
        self._code.store(self._code.add(self._code.load(slot), vector), slot)

    def _load(self, address: Any, item: ir.IntType, lanes: int) -> Any:
        pointer = self._code.bitcast(address, ir.PointerType(ir.VectorType(item, lanes)))
        return self._code.sext(self._code.load(pointer, align=1), ir.VectorType(INT, lanes))

    def _gather(self, addresses: list[Any], item: ir.IntType) -> Any:
        code, vector = self._code, ir.VectorType(item, len(addresses))(None)
        for lane, address in enumerate(addresses):
            value = code.load(code.bitcast(address, ir.PointerType(item)), align=1)
            vector = code.insert_element(vector, value, INT(lane))
        return code.sext(vector, ir.VectorType(INT, len(addresses)))

    def _spread(self, value: Any, lanes: int) -> Any:
        single = self._code.insert_element(ir.VectorType(INT, 1)(None), value, INT(0))
        return self._pick(single, single, [0] * lanes)

    def _pick(self, one: Any, other: Any, lanes: Sequence[int]) -> Any:
        """Those lanes of the two vectors, end to end."""
        return self._code.shuffle_vector(one, other, ir.VectorType(INT, len(lanes))(list(lanes)))

    def _join(self, vectors: list[Any]) -> Any:
        while len(vectors) > 1:
            lanes = range(2 * vectors[0].type.count)
            vectors = [self._pick(*pair, lanes) for pair in batched(vectors, 2, strict=True)]
        return vectors[0]

    def _fold(self, one: Any, other: Any, lanes: Sequence[int], apart: int) -> Any:
        """Those lanes, each plus the one `apart` further on. On neighbouring products, LLVM
        makes this a 16-bit multiply-add: the host's SMLAD."""
        further = [lane + apart for lane in lanes]
        return self._code.add(self._pick(one, other, lanes), self._pick(one, other, further))

    def _totals(self, vectors: list[Any]) -> Any:
        """A lane for the total of each vector. Folded in pairs, they share most of the steps."""
        span = lanes = vectors[0].type.count  # `span` lanes hold each total
        while span := span // 2:
            kept = [lane for lane in range(2 * lanes) if not lane & span]
            vectors = [self._fold(*pair, kept, span) for pair in batched(vectors, 2, strict=True)]
        return self._join(vectors)
