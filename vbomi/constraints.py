"""Reads a constraint such as `a + 2*b <= 1` into numbers. The text is parsed, and never run as code."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from vbomi import limits
from vbomi.errors import UsageError, located

TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)
    |(?P<name>[^\W\d][\w.]*(?:\[\d+\])?)
    |`(?P<quoted>[^`]+)`
    |(?P<mark><=|>=|==|\S))""",
    re.VERBOSE,
)
TYPESET = {"\u2264": "<=", "\u2265": ">=", "=": "==", "\u2212": "-", "\u00d7": "*"}
COMPARISONS = ("<=", ">=", "==", "<", ">")
DEEPEST = 50  # brackets
ROUNDING = 1e-9  # of the terms' size: 0.1 + 0.2 == 0.3 must hold
NOT_LINEAR = "have the objective return that quantity as an output, or if it is one name, put it in `backticks`"
CONSTANT = ""  # a sum's key for its constant, which no name can be

Sum = dict[str, float]


@dataclass(frozen=True)
class Constraint:
    """sum(weight * name) <= bound; or == bound, or < bound."""

    text: str
    weights: Mapping[str, float]
    relation: str
    bound: float

    def excess(self, values: Mapping[str, float]) -> float:
        """How far the sum is above the bound."""
        return sum(weight * values[name] for name, weight in self.weights.items()) - self.bound

    def holds(self, values: Mapping[str, float], rounding: float = ROUNDING) -> bool:
        excess = self.excess(values)
        exact = self.relation != "==" and [*map(abs, self.weights.values())] == [1]  # nothing was rounded
        allowed = 0 if exact else sum(abs(rounding * weight * values[name]) for name, weight in self.weights.items())
        return {"<=": excess <= allowed, "==": abs(excess) <= allowed, "<": excess < -allowed}[self.relation]


def parse(text: str, elements: Callable[[str], Sequence[str]] = lambda name: [name]) -> list[Constraint]:
    """One constraint for each comparison in `text`. `elements` gives the names that `sum(name)` adds up."""
    limits.CONSTRAINT_LENGTH.check(len(text))
    with located(f"{text!r:.200}"):
        reader = _Reader(text, elements)
        sides, relations = [reader.sum()], []
        while relation := reader.take(*COMPARISONS):
            relations.append(relation)
            sides.append(reader.sum())
        if reader.tokens or not relations:
            raise reader.unexpected("<=, >= or ==")
        return [_compared(text, *pair, relation) for pair, relation in zip(pairwise(sides), relations, strict=True)]


def _compared(text: str, left: Sum, right: Sum, relation: str) -> Constraint:
    left, right = (right, left) if ">" in relation else (left, right)
    difference = _add(dict(left), right, -1)
    if not all(map(math.isfinite, difference.values())):
        raise UsageError("a number in it is too large")
    bound = -difference.pop(CONSTANT, 0.0)
    if not (weights := {name: weight for name, weight in difference.items() if weight}):
        raise UsageError("it limits no parameter or output")
    return Constraint(text, weights, relation.replace(">", "<"), bound)


def _add(total: Sum, terms: Sum, factor: float) -> Sum:
    for name, weight in terms.items():
        total[name] = total.get(name, 0.0) + factor * weight
    return total


class _Reader:
    """Recursive descent, since Python's own parser refuses names such as `yield`."""

    def __init__(self, text: str, elements: Callable[[str], Sequence[str]]) -> None:
        found = [(str(token.lastgroup), token[str(token.lastgroup)]) for token in TOKEN.finditer(text.strip())]
        self.tokens = [(kind, TYPESET.get(word, word) if kind == "mark" else word) for kind, word in reversed(found)]
        self.elements, self.depth = elements, 0

    def take(self, *marks: str) -> str | None:
        return self.tokens.pop()[1] if self.tokens and self.tokens[-1] in [("mark", mark) for mark in marks] else None

    def unexpected(self, wanted: str) -> UsageError:
        found = repr(self.tokens[-1][1]) if self.tokens else "the end"
        return UsageError(f"expected {wanted}, found {found}; write 2*a for a product, and `flow rate` for an odd name")

    def sum(self) -> Sum:
        total = self._product()
        while sign := self.take("+", "-"):
            _add(total, self._product(), -1 if sign == "-" else 1)
        return total

    def _product(self) -> Sum:
        product = self._factor()
        while mark := self.take("*", "/"):
            factor = self._factor()
            if mark == "*" and product.keys() == {CONSTANT}:
                product, factor = factor, product
            if factor.keys() != {CONSTANT}:
                raise UsageError(f"it is not linear; {NOT_LINEAR}")
            if mark == "/" and not factor[CONSTANT]:
                raise UsageError("it divides by 0")
            product = _add({}, product, factor[CONSTANT] if mark == "*" else 1 / factor[CONSTANT])
        return product

    def _factor(self) -> Sum:
        sign = -1 if self.take("-", "+") == "-" else 1
        if self.take("("):
            return _add({}, self._bracketed(), sign)
        if not self.tokens or self.tokens[-1][0] == "mark":
            raise self.unexpected("a name or a number")
        kind, word = self.tokens.pop()
        if kind == "number":
            return {CONSTANT: sign * float(word)}
        if not self.take("("):
            return {word: sign}
        if word.lower() != "sum":
            raise UsageError(f"{word}() is not linear; {NOT_LINEAR}")
        total: Sum = {}
        for name, weight in self._bracketed().items():
            _add(total, dict.fromkeys(self.elements(name) if name else [name], weight), sign)
        return total

    def _bracketed(self) -> Sum:
        self.depth += 1
        if self.depth > DEEPEST:
            raise UsageError(f"it has more than {DEEPEST} brackets within one another")
        inner = self.sum()
        if not self.take(")"):
            raise self.unexpected("')'")
        self.depth -= 1
        return inner
