"""Arithmetic on dimensions, written as in Python. The harness reads it as postfix words."""

from __future__ import annotations

import ast
import itertools
import warnings
from collections.abc import Mapping

from ._report import Error

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitAnd: "&",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.And: "&&",
    ast.Or: "||",
}
LONGEST_TEXT = 400


def joined(operands: list[list[str]], symbol: str) -> list[str]:
    return operands[0] + [word for operand in operands[1:] for word in [*operand, symbol]]


def words_of(node: ast.expr) -> list[str]:
    match node:
        case ast.Name(name) if name.isascii():
            return [name]
        case ast.Constant(int(number)):
            return [str(int(number))]
        case ast.UnaryOp(ast.USub(), operand):
            return ["0", *words_of(operand), "-"]
        case ast.UnaryOp(ast.Not(), operand):
            return [*words_of(operand), "0", "=="]
        case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(power))) if power < 64:
            return [str(base**power)]
        case ast.BinOp(left, operator, right) if type(operator) in SYMBOLS:
            return [*words_of(left), *words_of(right), SYMBOLS[type(operator)]]
        case ast.BoolOp(connective, operands):
            return joined([words_of(each) for each in operands], SYMBOLS[type(connective)])
        case ast.Compare(left, [ast.In()], [ast.Tuple(items) | ast.List(items)]) if items:
            return joined([[*words_of(left), *words_of(item), "=="] for item in items], "||")
        case ast.Compare(left, operators, rest) if SYMBOLS.keys() >= set(map(type, operators)):
            pairs = itertools.pairwise(map(words_of, [left, *rest]))
            symbols = [SYMBOLS[type(each)] for each in operators]
            return joined([[*a, *b, it] for (a, b), it in zip(pairs, symbols, strict=True)], "&&")
        case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as operands, []):
            return joined([words_of(each) for each in operands], name + "()")
    raise SyntaxError(
        f"`{ast.unparse(node)}` is not made of names, whole numbers, + - * // % &, comparisons, "
        "and, or, not, in, min and max"
    )


class Formula:
    def __init__(self, text: object, place: str) -> None:
        """`place` says in a message where the text stands."""
        if not isinstance(text, str | int):
            raise Error(f"{place}: {text!r} is neither a whole number nor a formula in quotes")
        self.text = str(text).strip()
        if len(self.text) > LONGEST_TEXT:
            raise Error(f"{place}: a formula has more than {LONGEST_TEXT} characters")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                self.words = words_of(ast.parse(self.text, mode="eval").body)
        except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
            reason = error.msg if isinstance(error, SyntaxError) else error
            raise Error(f"{place}: cannot read {self.text!r}: {reason}") from None

    @property
    def names(self) -> list[str]:
        return [word for word in self.words if word.isidentifier()]

    def holds_at(self, sizes: Mapping[str, int]) -> bool:
        # The text has been found to be arithmetic and nothing else.
        try:
            return bool(eval(self.text, {"__builtins__": {"min": min, "max": max}}, dict(sizes)))
        except ZeroDivisionError:
            return False


def axes_of(shape: str, place: str) -> list[Formula]:
    """Spaces and commas part the axes, except within parentheses."""
    texts, depth = [""], 0
    for character in shape:
        depth += (character == "(") - (character == ")")
        if depth == 0 and (character.isspace() or character == ","):
            texts.append("")
        else:
            texts[-1] += character
    advice = f"{place} {shape!r}, where an axis with spaces needs parentheses"
    return [Formula(text, advice) for text in texts if text]
