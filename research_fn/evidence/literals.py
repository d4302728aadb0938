"""Tells a number that a script computed from one that it merely holds. The script is parsed, never run."""

import ast
import math
import operator
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice, product

from research_fn.evidence.figures import figures, significant_digits

TELLING_DIGITS = 3  # a number with this many is in a script by design, whatever is done with it
_MOST_VALUES = 200  # of one expression

_ARITHMETIC: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
# Calls whose result can be just what their first argument holds.
_PASSING = {"float", "int", "abs", "round", "str", "list", "array", "asarray", "mean", "median", "loads"}
_DRAWING = {"random", "rand", "randn", "randint", "uniform", "gauss", "normal", "normalvariate", "triangular"}


def is_literal(code: str, key: str, measured: float, claimed: float) -> bool:
    """Whether what the script reported under `key` may come from its text and not from an experiment."""
    try:
        script = _Script(code)
        anywhere = set().union(*map(script.values, script.expressions))
        reported = script.reported_as(key)
        typed = set().union(*map(script.values, reported)) if reported else anywhere
    except (SyntaxError, ValueError, RecursionError):
        return True  # what cannot be checked cannot count
    return _among([measured, *_telling([claimed], TELLING_DIGITS - 1)], typed) or _among(
        _telling([measured, claimed], TELLING_DIGITS), anywhere
    )


def is_drawn(code: str, key: str) -> bool:
    """Whether the script reports a random number, as a model's placeholder for an experiment does."""
    try:
        script = _Script(code)
        return any(map(script.is_drawn, script.reported_as(key)))
    except (SyntaxError, ValueError, RecursionError):
        return False


def _telling(numbers: Iterable[float], digits: int) -> list[float]:
    """Those with enough digits to be no coincidence, also as percentages and as fractions."""
    kept = [number for number in numbers if significant_digits(Decimal(f"{number:.12g}")) >= digits]
    return [number * scale for number in kept for scale in (1, 100, 0.01)]


def _among(numbers: list[float], values: set[float]) -> bool:
    return any(math.isclose(abs(a), abs(b), rel_tol=1e-6) for a, b in product(numbers, values))


class _Script:
    def __init__(self, code: str) -> None:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(code)))
        self.expressions = [node for node in nodes if isinstance(node, ast.expr)]
        self._changed = {_name(node.target) for node in nodes if isinstance(node, ast.AugAssign)}
        self._known: dict[ast.expr, set[float]] = {}
        # What each name and key is ever given, whatever the scope. A function is given what it returns.
        self._given: defaultdict[str, list[ast.expr]] = defaultdict(list)
        for node in nodes:
            for name, value in _bindings(node):
                self._given[name] += [value] if name else []

    def reported_as(self, key: str) -> list[ast.expr]:
        return self._given[repr(key)]

    def values(self, node: ast.expr) -> set[float]:
        """The numbers that an expression can come to by constants alone."""
        if node not in self._known:
            self._known[node] = set()  # what `count = count + 1` finds when it comes back to itself
            self._known[node] = set(islice(self._fold(node), _MOST_VALUES))
        return self._known[node]

    def is_drawn(self, node: ast.expr, seen: frozenset[str] = frozenset()) -> bool:
        """One draw and arithmetic with constants. A simulation loops, counts or averages."""
        match node:
            case ast.Call(function, arguments, keywords) if _name(function) in _DRAWING:
                sized = any(keyword.arg == "size" for keyword in keywords)
                return not sized and all(map(self.values, [*arguments, *(k.value for k in keywords)]))
            case ast.Call(ast.Name("float" | "int" | "abs" | "round"), [inner, *_]):
                return self.is_drawn(inner, seen)
            case ast.BinOp(left, _, right):
                rest = [side for side in (left, right) if not self.is_drawn(side, seen)]
                return len(rest) < 2 and all(isinstance(side, ast.Constant) for side in rest)
            case ast.Name(name) | ast.Call(ast.Name(name)) if name not in seen | self._changed:
                given = self._given[name]
                return bool(given) and all(self.is_drawn(value, seen | {name}) for value in given)
        return False

    def _any_of(self, nodes: Iterable[ast.expr]) -> Iterator[float]:
        for node in nodes:
            yield from self.values(node)

    def _fold(self, node: ast.expr) -> Iterator[float]:
        match node:
            case ast.Constant(int() | float() as number):
                with suppress(OverflowError):
                    yield float(number)
            case ast.Constant(str() | bytes() as text):
                yield from (float(figure.value) for figure in figures(str(text)) if not figure.in_name)
            case ast.Name() | ast.Attribute():
                yield from self._any_of(self._given[_name(node)])
            case ast.Subscript(container, ast.Constant(str() as key)):
                yield from self._any_of(self._given[repr(key)] or [container])
            case ast.Subscript(inner) | ast.Starred(inner) | ast.NamedExpr(_, inner) | ast.Lambda(_, inner):
                yield from self.values(inner)
            case ast.UnaryOp(sign, operand):
                yield from (-v if isinstance(sign, ast.USub) else v for v in self.values(operand))
            case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts) | ast.BoolOp(_, parts):
                yield from self._any_of(parts)
            case ast.IfExp(_, body, otherwise):
                yield from self._any_of([body, otherwise])
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                first, second = self.values(left), self.values(right)
                for a, b in product(first, second):
                    with suppress(ArithmeticError, ValueError):
                        yield _ARITHMETIC[type(op)](a, b)
                if isinstance(op, ast.Add | ast.Sub) and not (first and second):  # a constant with noise
                    yield from (value for value in first | second if _telling([value], 2))
            case ast.Call(function, arguments):
                yield from self._call(_name(function), arguments)

    def _call(self, name: str, arguments: list[ast.expr]) -> Iterator[float]:
        if name in ("min", "max"):
            yield from self._any_of(arguments)
        elif name == "round":
            yield from (round(value, places) for value in self._any_of(arguments[:1]) for places in range(9))
        elif name in _PASSING:
            yield from self._any_of(arguments[:1])
        else:
            yield from self._any_of(self._given[name])


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Assign(targets, value):
            for target in targets:
                yield from _assigned(target, value)
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            yield from _assigned(target, value)
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            yield from ((_name(key), value) for key, value in pairs if isinstance(key, ast.Constant))
        case ast.keyword(str() as name, value):
            yield from [(name, value), (repr(name), value)]
        case ast.FunctionDef(name):
            returns = (inner.value for inner in ast.walk(node) if isinstance(inner, ast.Return))
            yield from ((name, value) for value in returns if value)


def _assigned(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    match target, value:
        case ast.Tuple(parts), ast.Tuple(values) if len(parts) == len(values):
            for pair in zip(parts, values, strict=True):
                yield from _assigned(*pair)
        case ast.Tuple(parts), _:
            for part in parts:
                yield from _assigned(part, value)
        case ast.Subscript(_, ast.Constant() as key), _:
            yield _name(key), value
        case ast.Name() | ast.Attribute(), _:
            yield _name(target), value


def _name(node: ast.expr) -> str:
    """Of a variable or an attribute; a key has its quotes."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Constant(str() as key):
            return repr(key)
    return ""
