"""The results that a study may set beside published ones."""

from fourfold.analyses.margins import words
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, listed, number
from fourfold.publishing.section import Section

_RULES = {"uniform": "spread evenly", "worst": "at their worst", "discard": "discarded"}


def offer_claims(results: Results, section: Section) -> None:
    summary, ranges, risks = results.summary, results.tables["ranges"], results.tables["risks"]
    limit, least = summary["dimension_ratio"], risks["ratio"].min()
    section.compare("dimension-ratio", "Ratio of dimensions", limit)
    shown = f"at least {fixed(least)}"
    section.compare("ratio-above-limit", "Tabulated risk ratios", bool(least > limit), shown=shown)
    harm = words.sizes(ranges, "harm")
    section.compare("never-harms", "Sizes with harm", not harm, shown=harm or "none")
    if "penalty" in summary:
        penalty, expected = summary["penalty"], words.runs(ranges, "expansion-harm")
        section.compare("penalty", "Second-order penalty", penalty > 0, shown=number(penalty))
        last = int(expected[-1][1]) if expected else 0
        section.compare("expansion-harms-up-to", "Last n with harm, by expansion", last)
    for row in risks.to_dict("records"):
        n, at, ratio = row["n"], f"at n = {count(row['n'])}", row["ratio"]
        section.compare(f"full-at-{n}", f"Full model's risk {at}", row["full"])
        for rule, phrase in _RULES.items():
            label = f"Submodel's risk {at}, empty groups {phrase}"
            section.compare(f"{rule}-at-{n}", label, row.get(f"submodel_{rule}"))
        for verb, holds in (("harms", ratio > 1), ("helps", ratio < 1)):
            section.compare(f"{verb}-at-{n}", f"Risk ratio {at}", holds, shown=fixed(ratio, 4))
        below = any(first < n for first, _ in words.runs(ranges, "harm"))
        section.compare(f"harms-below-{n}", "Sizes with harm", below, shown=harm or "none")
        smaller = risks[risks["n"] < n]
        if len(smaller):
            helped = listed(map(count, smaller.loc[smaller["ratio"] <= 1, "n"]))
            label = f"Harm at each tabulated size below {count(n)}"
            shown = f"none at {helped}" if helped else "at each"
            section.compare(f"harms-at-each-below-{n}", label, not helped, shown=shown)
