"""numbers.tex: each headline value as a LaTeX macro."""

import re
from collections.abc import Mapping
from typing import Any

from fourfold.core.formatting import count, number
from fourfold.core.summaries import leaves
from fourfold.publishing.exports import latex

_PREAMBLE = r"""% \fourfold{ID}{NAME} prints a value of results/ID/summary.json, such as
% \fourfold{ocbgt}{bounds.low}. An unknown name is an error.
\providecommand{\fourfold}[2]{\ifcsname fourfold/#1/#2\endcsname
  \csname fourfold/#1/#2\endcsname
  \else\PackageError{fourfold}{No value #2 in analysis #1}{See numbers.tex for the names.}\fi}
"""


def headline(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return count(value)
    return value if isinstance(value, str) else number(value)


def _macro_name(name: str) -> str:
    """A name may hold a label from the data. Other characters become their code, as +0024."""
    return re.sub(r"[^A-Za-z0-9._-]", lambda found: f"+{ord(found[0]):04X}", name)


def macros(summaries: Mapping[str, dict[str, Any]]) -> str:
    return _PREAMBLE + "".join(
        rf"\expandafter\def\csname fourfold/{analysis}/{_macro_name(name)}\endcsname"
        f"{{{latex(headline(value))}}}\n"
        for analysis, summary in summaries.items()
        for name, value in leaves(summary)
    )
