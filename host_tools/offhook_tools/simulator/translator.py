"""Translates a viper function into LLVM's language.

Integers wrap at 32 bits and `ptr8` and `ptr16` read unsigned, as on a board. Unlike there,
every access is checked against its buffer: a bad one ends the kernel and records its line.
"""

import ast
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

from llvmlite import ir

from offhook_tools.simulator.tiles import Tile

INT, SIZE = ir.IntType(32), ir.IntType(64)
ADDRESS = ir.PointerType(ir.IntType(8))
BUFFER = ir.LiteralStructType([ADDRESS, SIZE])
ITEM_BYTES = {"ptr8": 1, "ptr16": 2, "ptr32": 4}
COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
ARITHMETIC = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}
BITWISE = {ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"}
SHIFTS = {ast.LShift: "shl", ast.RShift: "ashr"}


class Value(NamedTuple):
    code: Any
    kind: str = "int"  # or "object" or a pointer's name: a BUFFER


class Translator:
    """Adds `function`, and the kernels that it calls, to `module`."""

    def __init__(self, module: ir.Module, function: FunctionType, fault: ir.GlobalVariable) -> None:
        self.module, self.source, self.fault = module, function, fault
        tree = ast.parse(inspect.getsource(function)).body[0]
        if not isinstance(tree, ast.FunctionDef):
            raise self.unsupported(tree)
        self.kinds = [ast.unparse(arg.annotation or ast.Name("object")) for arg in tree.args.args]
        signature = ir.FunctionType(INT, [INT if kind == "int" else BUFFER for kind in self.kinds])
        self.function = ir.Function(module, signature, module.get_unique_name(function.__name__))
        self.function.linkage = "internal"
        self.function.attributes.add("alwaysinline")
        self.slots = ir.IRBuilder(self.function.append_basic_block())
        body = self.function.append_basic_block()
        self.code = ir.IRBuilder(body)
        self.variables: dict[str, Value] = {}
        self.loops: list[tuple[ir.Block, ir.Block]] = []
        for argument, value, kind in zip(
            tree.args.args, self.function.args, self.kinds, strict=True
        ):
            self.assign(ast.Name(argument.arg), Value(value, kind))
        self.run(tree.body)
        self.code.ret(INT(0))
        self.slots.branch(body)

    def unsupported(self, node: ast.AST) -> SyntaxError:
        text = ast.unparse(node).splitlines()[0]
        return SyntaxError(f"{self.source.__qualname__}: not in the viper subset: {text}")

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case ast.Expr(ast.Call(ast.Name("dense_tile"), [channels, step]) as call):
                    Tile(self, call, self.integer(channels).constant).dense(
                        self.integer(step).constant
                    )
                case ast.Expr(ast.Call(ast.Name("depthwise_tile"), [channels]) as call):
                    Tile(self, call, self.integer(channels).constant).depthwise()
                case ast.Expr(value):
                    self.evaluate(value)
                case ast.Assign(targets, value):
                    result = self.evaluate(value)
                    for target in targets:
                        self.assign(target, result)
                case ast.AugAssign(target, operator, value):
                    self.assign(target, self.evaluate(ast.BinOp(target, operator, value)))
                case ast.If(test, body, otherwise):
                    self.branch(test, body, otherwise)
                case ast.While(test, body, []):
                    self.loop(lambda test=test: self.truth(test), body, lambda: None)  # type: ignore[misc]
                case ast.For(target, ast.Call(ast.Name("range"), bounds), body, []):
                    self.count(target, bounds, body)
                case ast.Break() | ast.Continue():
                    self.code.branch(self.loops[-1][isinstance(statement, ast.Break)])
                    self.code.position_at_end(self.function.append_basic_block())
                case ast.Return(value):
                    self.code.ret(self.integer(value) if value else INT(0))
                    self.code.position_at_end(self.function.append_basic_block())
                case _:
                    raise self.unsupported(statement)

    def branch(self, test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt]) -> None:
        with self.code.if_else(self.truth(test)) as (then, orelse):
            with then:
                self.run(body)
            with orelse:
                self.run(otherwise)

    def loop(self, test: Callable[[], Any], body: list[ast.stmt], step: Callable[[], Any]) -> None:
        head, inside, tail, after = (self.function.append_basic_block() for _ in range(4))
        self.code.branch(head)
        self.code.position_at_end(head)
        self.code.cbranch(test(), inside, after)
        self.code.position_at_end(inside)
        self.loops.append((tail, after))
        self.run(body)
        self.loops.pop()
        self.code.branch(tail)
        self.code.position_at_end(tail)
        step()
        self.code.branch(head)
        self.code.position_at_end(after)

    def count(self, target: ast.expr, bounds: list[ast.expr], body: list[ast.stmt]) -> None:
        values = [self.integer(bound) for bound in bounds]
        start, stop, step = (
            [INT(0), values[0], INT(1)] if len(values) == 1 else [*values, INT(1)][:3]
        )
        if not isinstance(step, ir.Constant):
            raise self.unsupported(bounds[2])
        counter = self.slots.alloca(INT)
        self.code.store(start, counter)

        def test() -> Any:
            value = self.code.load(counter)
            more = self.code.icmp_signed("<" if step.constant > 0 else ">", value, stop)
            with self.code.if_then(more):
                self.assign(target, Value(value))
            return more

        def advance() -> None:
            self.code.store(self.code.add(self.code.load(counter), step, flags=["nsw"]), counter)

        self.loop(test, body, advance)

    def set_integer(self, name: str, value: Any) -> None:
        self.assign(ast.Name(name), Value(value))

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            if target.id not in self.variables:
                self.variables[target.id] = Value(self.slots.alloca(value.code.type), value.kind)
            if self.variables[target.id].kind != value.kind:
                raise self.unsupported(target)
            self.code.store(value.code, self.variables[target.id].code)
        else:
            address, item = self.locate(target)
            self.code.store(self.code.trunc(value.code, item), address, align=1)

    def locate(self, node: ast.expr) -> tuple[Any, ir.IntType]:
        """Give the address and type of `pointer[index]`, having checked the index."""
        if not isinstance(node, ast.Subscript):
            raise self.unsupported(node)
        pointer, code = self.evaluate(node.value), self.code
        if pointer.kind not in ITEM_BYTES:
            raise self.unsupported(node)
        item = ir.IntType(8 * ITEM_BYTES[pointer.kind])
        index = self.index(node.slice)
        items = code.udiv(code.extract_value(pointer.code, 1), SIZE(ITEM_BYTES[pointer.kind]))
        self.stop_if(code.icmp_unsigned(">=", index, items), node)
        start = code.bitcast(code.extract_value(pointer.code, 0), ir.PointerType(item))
        return code.gep(start, [index], inbounds=True), item

    def index(self, node: ast.expr) -> Any:
        # Summed in 64 bits, an index cannot wrap, which lets LLVM lift its check out of a loop.
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return self.code.add(self.index(node.left), self.index(node.right), flags=["nsw"])
        return self.code.sext(self.integer(node), SIZE)

    def stop_if(self, condition: Any, node: ast.expr) -> None:
        with self.code.if_then(condition, likely=False):
            line = self.source.__code__.co_firstlineno + getattr(node, "lineno", 1) - 1
            self.code.store(INT(line), self.fault)
            self.code.ret(INT(0))

    def integer(self, node: ast.expr) -> Any:
        value = self.evaluate(node)
        if value.kind != "int":
            raise self.unsupported(node)
        return value.code

    def truth(self, node: ast.expr) -> Any:
        return self.code.icmp_signed("!=", self.integer(node), INT(0))

    def evaluate(self, node: ast.expr) -> Value:
        code, names = self.code, self.source.__globals__
        match node:
            case ast.Constant(int(number)):
                return Value(INT(int(number)))
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return Value(INT(-number))
            case ast.Name(name) if name in self.variables:
                return Value(code.load(self.variables[name].code), self.variables[name].kind)
            case ast.Name(name) if isinstance(names.get(name), int):
                return Value(INT(names[name]))
            case ast.Subscript():
                address, item = self.locate(node)
                return Value(code.zext(code.load(address, align=1, typ=item), INT))
            case ast.BinOp():
                return Value(self.calculate(node))
            case ast.Compare(left, [operator], [right]) if type(operator) in COMPARISONS:
                operands = self.integer(left), self.integer(right)
                return Value(
                    code.zext(code.icmp_signed(COMPARISONS[type(operator)], *operands), INT)
                )
            case ast.UnaryOp(ast.Not(), operand):
                return Value(code.zext(code.not_(self.truth(operand)), INT))
            case ast.BoolOp(operator, [first, *others]):
                rest = ast.BoolOp(operator, others) if others[1:] else others[0]
                yes, no = (
                    (rest, ast.Constant(0))
                    if isinstance(operator, ast.And)
                    else (ast.Constant(1), rest)
                )
                return self.evaluate(ast.IfExp(first, yes, no))
            case ast.IfExp(test, yes, no):
                result = ast.Name(f"choice {len(self.function.blocks)}")
                self.branch(test, [ast.Assign([result], yes)], [ast.Assign([result], no)])
                return self.evaluate(result)
            case ast.Call(ast.Name("int"), [argument]):
                return Value(self.integer(argument))
            case ast.Call(ast.Name(name), [argument]) if name in ITEM_BYTES:
                if (buffer := self.evaluate(argument)).kind != "int":
                    return Value(buffer.code, name)
            case ast.Call(ast.Name(name), arguments) if hasattr(names.get(name), "__self__"):
                callee = Translator(self.module, names[name].__self__.function, self.fault).function
                returned = code.call(
                    callee, [self.evaluate(argument).code for argument in arguments]
                )
                with code.if_then(
                    code.icmp_signed("!=", code.load(self.fault), INT(0)), likely=False
                ):
                    code.ret(INT(0))
                return Value(returned)
        raise self.unsupported(node)

    def calculate(self, node: ast.BinOp) -> Any:
        code, operator = self.code, type(node.op)
        left, right = self.integer(node.left), self.integer(node.right)
        if name := ARITHMETIC.get(operator) or BITWISE.get(operator):
            return getattr(code, name)(left, right)
        if name := SHIFTS.get(operator):
            self.stop_if(code.icmp_unsigned(">", right, INT(31)), node)
            return getattr(code, name)(left, right)
        if operator not in (ast.FloorDiv, ast.Mod):
            raise self.unsupported(node)
        self.stop_if(code.icmp_signed("<=", right, INT(0)), node)
        # Python rounds down where LLVM rounds towards zero.
        rounded_up = code.ashr(code.srem(left, right), INT(31))
        quotient = code.add(code.sdiv(left, right), rounded_up)
        return quotient if operator is ast.FloorDiv else code.sub(left, code.mul(quotient, right))
