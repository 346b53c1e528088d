"""Model formulas. They are parsed and never evaluated, so a stranger's formula cannot run code."""

import re
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from fourfold.core.errors import ArgumentError

MOST_TERMS = 200
MOST_BRACKETS = 100

_BARE = r"[\w.]+(?:-[\w.]+)*"  # a hyphen with no space around it is part of a name
_NAME = rf"(?:`[^`]+`|{_BARE})"
_TOKEN = re.compile(
    rf"""(?P<function>C|log|sqrt)\(\s*(?P<argument>{_NAME})\s*\)
    | I\(\s*(?P<base>{_NAME})\s*(?:\*\*|\^)\s*(?P<power>[2-9])\s*\)
    | (?P<name>{_NAME})(?![\w.]|\s*\() | [\w.]+ | \*\* | \S""",
    re.VERBOSE,
)


class Factor(NamedTuple):
    """A column, perhaps under `function`: C, log, sqrt, or a power such as "2"."""

    column: str
    function: str = ""

    def __str__(self) -> str:
        name = self.column if re.fullmatch(_BARE, self.column) else f"`{self.column}`"
        if self.function.isdigit():
            return f"I({name}**{self.function})"
        return f"{self.function}({name})" if self.function else name


Term = tuple[Factor, ...]
INTERCEPT: Term = ()


class Formula(NamedTuple):
    outcome: Factor
    terms: tuple[Term, ...]

    @property
    def factors(self) -> list[Factor]:
        return [self.outcome, *(factor for term in self.terms for factor in term)]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(factor.column for factor in self.factors))

    def __str__(self) -> str:
        shown = [":".join(map(str, term)) for term in self.terms if term]
        return f"{self.outcome} ~ {' + '.join(['0'] * (INTERCEPT not in self.terms) + shown) or 1}"


def distinct(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Each term once, lower orders first."""
    seen: dict[frozenset[Factor], Term] = {}
    for term in terms:
        seen.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    return tuple(sorted(seen.values(), key=len))


def parse_formula(text: str, argument: str = "formula") -> Formula:
    if not isinstance(text, str):
        raise ArgumentError(f"{argument} must be a formula such as 'y ~ arm + age', not {text!r}.")
    return _Parser(text, argument).formula()


class _Parser:
    def __init__(self, text: str, argument: str) -> None:
        self.text, self.argument = text, argument
        self.tokens = list(_TOKEN.finditer(text))[::-1]
        if text.count("(") > MOST_BRACKETS:
            self.refuse(f"has more than {MOST_BRACKETS} brackets")

    def formula(self) -> Formula:
        outcome = self.factor()
        self.expect("~")
        terms = self.sum((INTERCEPT,))
        if self.tokens:
            self.unexpected()
        formula = Formula(outcome, terms)
        if not terms:
            self.refuse("has nothing to estimate")
        if outcome.column in (factor.column for factor in formula.factors[1:]):
            self.refuse(f"has {outcome.column!r} on both sides")
        return formula

    def sum(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        sign = self.take("-") or "+"
        while sign:
            zero = bool(self.take("0"))  # to add 0 is to take away 1
            more = (INTERCEPT,) if zero else self.product()
            if (sign == "+") != zero:
                terms = self.limited(distinct(terms + more))
            else:
                terms = tuple(term for term in terms if set(term) not in map(set, more))
            sign = self.take("+") or self.take("-")
        return terms

    def product(self) -> tuple[Term, ...]:
        terms = self.interaction()
        while self.take("*"):
            more = self.interaction()
            terms = self.limited(distinct(terms + more + self.crossed(terms, more)))
        return terms

    def interaction(self) -> tuple[Term, ...]:
        terms = self.atom()
        while self.take(":"):
            terms = self.crossed(terms, self.atom())
        return terms

    def atom(self) -> tuple[Term, ...]:
        if self.take("("):
            terms = self.sum(())
            self.expect(")")
            return terms
        return (INTERCEPT,) if self.take("1") else ((self.factor(),),)

    def factor(self) -> Factor:
        token = self.tokens[-1] if self.tokens else None
        name = token and (token["name"] or token["argument"] or token["base"])
        if not token or not name:
            self.unexpected()
        self.tokens.pop()
        return Factor(name.strip("`"), token["function"] or token["power"] or "")

    def crossed(self, left: tuple[Term, ...], right: tuple[Term, ...]) -> tuple[Term, ...]:
        return self.limited(distinct(a + b for a in left for b in right))

    def limited(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        if len(terms) > MOST_TERMS:
            self.refuse(f"has more than {MOST_TERMS} terms")
        return terms

    def take(self, symbol: str) -> str:
        return self.tokens.pop()[0] if self.tokens and self.tokens[-1][0] == symbol else ""

    def expect(self, symbol: str) -> None:
        if not self.take(symbol):
            self.unexpected()

    def unexpected(self) -> NoReturn:
        place = f"cannot be read at {self.tokens[-1][0]!r}" if self.tokens else "ends too soon"
        self.refuse(
            f"{place}. Write it like 'y ~ arm * sex + log(age)', using + - * : ( ) and C(x),"
            " log(x), sqrt(x) or I(x**2), with backticks round a name that has spaces or symbols"
        )

    def refuse(self, problem: str) -> NoReturn:
        shown = self.text if len(self.text) <= 80 else f"{self.text[:79]}…"
        raise ArgumentError(f"{self.argument} {shown!r} {problem}.")
