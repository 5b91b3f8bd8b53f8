"""Runs a viper loop that only sums products sixteen turns at a time.

LLVM's own vectoriser multiplies in 32 bits here. Adding neighbouring products first lets it choose
the 16-bit multiply-add, the host's twin of SMLAD, which is twice as fast.
"""

import ast
from typing import Any, Protocol

from llvmlite import ir

LANES = 16
INT = ir.IntType(32)
TERMS, SUMS = ir.VectorType(INT, LANES), ir.VectorType(INT, LANES // 2)
OPERATORS = {ast.Mult: "mul", ast.LShift: "shl", ast.RShift: "ashr"}


class Translator(Protocol):
    """What this needs of the translator that calls it."""

    code: Any
    slots: Any
    module: Any

    def integer(self, node: ast.expr) -> Any: ...
    def set_integer(self, name: str, value: Any) -> None: ...
    def locate(self, node: ast.Subscript) -> Any: ...


def is_dot_product(index: str, body: list[ast.stmt]) -> bool:
    """True for `name = term` and `total += term` lines over reads of `pointer[start + index]`."""
    names = (node for line in body for node in ast.walk(line) if isinstance(node, ast.Name))
    written = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    terms: set[str] = set()

    def is_term(node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return name in terms
            case ast.Subscript(ast.Name(), ast.BinOp(ast.Name(start), ast.Add(), ast.Name(name))):
                return name == index and start not in {index, *written}
            case ast.BinOp(left, ast.Mult(), right):
                return is_term(left) and is_term(right)
            case ast.BinOp(left, ast.LShift() | ast.RShift(), ast.Constant(int(bits))):
                return is_term(left) and bits < 32
        return False

    totals = set()
    for line in body:
        match line:
            case ast.Assign([ast.Name(name)], value) if is_term(value):
                terms.add(name)
            case ast.AugAssign(ast.Name(name), ast.Add(), value) if is_term(value):
                totals.add(name)
            case _:
                return False
    return bool(totals) and totals.isdisjoint(terms) and index not in written


def run_whole_groups(
    translator: Translator, index: str, body: list[ast.stmt], counter: Any, stop: Any
) -> None:
    """Advance `counter` as far as whole groups go; the ordinary loop does the rest."""
    code = translator.code
    start = code.load(counter)
    groups = code.ashr(code.sub(stop, start), INT(4))
    has_groups = code.and_(
        code.icmp_signed("<", start, stop), code.icmp_signed(">", groups, INT(0))
    )
    with code.if_then(has_groups):
        end = code.add(start, code.mul(groups, INT(LANES)))
        reads = [
            node for line in body for node in ast.walk(line) if isinstance(node, ast.Subscript)
        ]
        # Locating a read checks it, and the reads between the two ends need no check.
        translator.set_integer(index, start)
        firsts = {read: translator.locate(read) for read in reads}
        translator.set_integer(index, code.sub(end, INT(1)))
        for read in reads:
            translator.locate(read)
        sums = {
            line: translator.slots.alloca(SUMS) for line in body if isinstance(line, ast.AugAssign)
        }
        for slot in sums.values():
            code.store(SUMS(None), slot)

        before, inside, after = code.block, code.append_basic_block(), code.append_basic_block()
        code.branch(inside)
        code.position_at_end(inside)
        done = code.phi(INT)
        done.add_incoming(INT(0), before)
        terms: dict[str, Any] = {}

        def lanes(node: Any) -> Any:
            if isinstance(node, ast.Subscript):
                first, item = firsts[node]
                address = code.gep(first, [done], inbounds=True)
                group = code.bitcast(address, ir.PointerType(ir.VectorType(item, LANES)))
                loaded = code.load(group, align=1)
                return loaded if item == INT else code.zext(loaded, TERMS)
            if isinstance(node, ast.BinOp):
                return getattr(code, OPERATORS[type(node.op)])(lanes(node.left), lanes(node.right))
            return terms[node.id] if isinstance(node, ast.Name) else TERMS([node.value] * LANES)

        for line in body:
            match line:
                case ast.Assign([ast.Name(name)], value):
                    terms[name] = lanes(value)
                    translator.set_integer(name, code.extract_element(terms[name], INT(LANES - 1)))
                case ast.AugAssign(value=value):
                    products = lanes(value)
                    masks = (SUMS(list(range(parity, LANES, 2))) for parity in (0, 1))
                    pairs = code.add(
                        *(code.shuffle_vector(products, products, mask) for mask in masks)
                    )
                    code.store(code.add(code.load(sums[line]), pairs), sums[line])
        following = code.add(done, INT(LANES), flags=["nsw", "nuw"])
        done.add_incoming(following, code.block)
        code.cbranch(code.icmp_signed("<", following, code.sub(end, start)), inside, after)

        code.position_at_end(after)
        name = "llvm.vector.reduce.add.v8i32"
        module = translator.module
        reduce = module.globals.get(name) or ir.Function(module, ir.FunctionType(INT, [SUMS]), name)
        for line, slot in sums.items():
            total = code.add(translator.integer(line.target), code.call(reduce, [code.load(slot)]))
            translator.set_integer(ast.unparse(line.target), total)
        code.store(end, counter)
