"""Model formulas. They are parsed and never evaluated, so a stranger's formula cannot run code."""

import re
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

import numpy as np

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Floats

MOST_TERMS = 200
MOST_BRACKETS = 100

_BARE = r"[\w.]+(?:-[\w.]+)*"  # a hyphen with no space around it is part of a name
_NAME = rf"(?:`[^`]+`|{_BARE})"
_TOKEN = re.compile(
    rf"""(?P<function>C|log|sqrt|cbrt)\(\s*(?P<argument>{_NAME})\s*\)
    | I\(\s*(?P<base>{_NAME})\s*(?:\*\*|\^)\s*(?P<power>[2-9])\s*\)
    | (?P<name>{_NAME})(?![\w.]|\s*\() | [\w.]+ | \*\* | \S""",
    re.VERBOSE,
)
_FUNCTIONS = {"log": np.log, "sqrt": np.sqrt, "cbrt": np.cbrt}


class Factor(NamedTuple):
    """A column, perhaps under `function`: C, log, sqrt, cbrt, or a power such as "2"."""

    column: str
    function: str = ""

    @property
    def is_plain(self) -> bool:
        """Whether the column's values are taken as they are."""
        return self.function in ("", "C")

    def __str__(self) -> str:
        name = str(self.column) if re.fullmatch(_BARE, str(self.column)) else f"`{self.column}`"
        if self.function.isdigit():
            return f"I({name}**{self.function})"
        return f"{self.function}({name})" if self.function else name

    def of(self, values: Floats) -> Floats:
        if self.is_plain:
            return values
        if self.function.isdigit():
            return values ** int(self.function)
        return _FUNCTIONS[self.function](values)

    def inverse(self, values: Floats) -> Floats:
        if self.is_plain:
            return values
        if self.function == "log":
            return np.exp(np.minimum(values, 300))
        power = {"sqrt": 2, "cbrt": 3}.get(self.function) or 1 / int(self.function)
        return np.copysign(np.abs(values) ** power, values)


Term = tuple[Factor, ...]
INTERCEPT: Term = ()


class Formula(NamedTuple):
    """There are two `outcomes` for Surv(time, event), and none for a right side alone."""

    outcomes: tuple[Factor, ...]
    terms: tuple[Term, ...]
    offset: Factor | None = None

    @property
    def outcome(self) -> Factor:
        return self.outcomes[0]

    @property
    def predictors(self) -> list[Factor]:
        factors = [factor for term in self.terms for factor in term]
        return [*factors, self.offset] if self.offset else factors

    @property
    def factors(self) -> list[Factor]:
        return [*self.outcomes, *self.predictors]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(factor.column for factor in self.factors))

    @property
    def labelled(self) -> list[str]:
        """The columns inside C()."""
        return [factor.column for factor in self.factors if factor.function == "C"]

    def __str__(self) -> str:
        shown = [":".join(map(str, term)) for term in self.terms if term]
        if INTERCEPT not in self.terms:
            shown.insert(0, "0")
        if self.offset:
            shown.append(f"offset({self.offset})")
        left, right = ", ".join(map(str, self.outcomes)), " + ".join(shown) or "1"
        if len(self.outcomes) > 1:
            left = f"Surv({left})"
        return f"{left} ~ {right}" if left else right


def distinct(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Each term once, lower orders first."""
    seen: dict[frozenset[Factor], Term] = {}
    for term in terms:
        seen.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    return tuple(sorted(seen.values(), key=len))


def parse_formula(text: str, argument: str = "formula") -> Formula:
    """A formula's outcome, terms and columns.

    Parameters
    ----------
    text : str
        Such as "y ~ arm * sex + log(age)".
    argument : str
        What an error calls the text.

    Examples
    --------
    >>> ff.parse_formula("y ~ arm * log(age)").columns
    ['y', 'arm', 'age']
    """
    parser = _Parser(text, argument)
    return parser.formula(parser.left_side())


def parse_terms(text: str) -> Formula:
    """A right side alone, such as "age + C(site)"."""
    return _Parser(text, "terms").formula(())


class _Parser:
    def __init__(self, text: str, argument: str) -> None:
        if not isinstance(text, str):
            raise ArgumentError(
                f"{argument} must be a formula such as 'y ~ arm + age', not {text!r}."
            )
        self.text, self.argument = text, argument
        self.tokens = list(_TOKEN.finditer(text))[::-1]
        self.offset: Factor | None = None
        if text.count("(") > MOST_BRACKETS:
            self.refuse(f"has more than {MOST_BRACKETS} brackets")

    def left_side(self) -> tuple[Factor, ...]:
        outcomes = self.call("Surv", 2) or (self.factor(),)
        self.expect("~")
        return outcomes

    def formula(self, outcomes: tuple[Factor, ...]) -> Formula:
        terms = self.sum((INTERCEPT,), offsets=True)
        if self.tokens:
            self.unexpected()
        formula = Formula(outcomes, terms, self.offset)
        if not terms:
            self.refuse("has nothing to estimate")
        for outcome in outcomes:
            if outcome.column in (factor.column for factor in formula.predictors):
                self.refuse(f"has {outcome.column!r} on both sides")
        return formula

    def call(self, function: str, arguments: int) -> tuple[Factor, ...]:
        """The arguments, if `function` comes next."""
        if [token[0] for token in self.tokens[-2:]] != ["(", function]:
            return ()
        del self.tokens[-2:]
        factors = []
        for closing in "," * (arguments - 1) + ")":
            factors.append(self.factor())
            self.expect(closing)
        return tuple(factors)

    def sum(self, terms: tuple[Term, ...], *, offsets: bool = False) -> tuple[Term, ...]:
        sign = self.take("-") or "+"
        while sign:
            zero = bool(self.take("0"))  # to add 0 is to take away 1
            more: tuple[Term, ...] = ()
            if offsets and sign == "+" and not self.offset and (found := self.call("offset", 1)):
                (self.offset,) = found
            else:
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
            " log(x), sqrt(x), I(x**2) or one offset(x), with backticks round a name that has"
            " spaces or symbols"
        )

    def refuse(self, problem: str) -> NoReturn:
        shown = self.text if len(self.text) <= 80 else f"{self.text[:79]}…"
        raise ArgumentError(f"{self.argument} {shown!r} {problem}.")
