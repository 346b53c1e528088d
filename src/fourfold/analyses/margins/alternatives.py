"""Other knowledge of the same table, the second-order penalty and the reversed divergence."""

import pandas as pd

from fourfold.analyses.margins import words
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, listed, percent
from fourfold.publishing.section import Ref, Section


def alternatives(results: Results, section: Section) -> None:
    table, n = results.tables["alternatives"], f"n\u00a0=\u00a0{count(results.summary['n'])}"
    partitions = table.dropna(subset="penalty")
    harmed = (partitions["forward_harmed"] / partitions["replicates"]).max()
    section.say(
        Ref("alternatives"),
        f" asks what other knowledge of this table would be worth. {_penalties(partitions)} "
        f"At {n}, scaling to the known sums raises the loss in up to "
        f"{percent(harmed, 1)} of samples. "
        f"With the divergence reversed, it does so in {count(partitions['reversed_harmed'].sum())} "
        f"of the {count(partitions['replicates'].sum())} samples.",
    )
    rows = list(table.itertuples())
    columns = {
        "Known": [row.known.capitalize() for row in rows],
        "Free parameters": [count(row.dimension) for row in rows],
        "Penalty": [fixed(row.penalty, 1) for row in rows],
        "Risk ratio": [words.with_error(row.ratio, row.ratio_error, 3) for row in rows],
        "Its limit": [fixed(row.limit) for row in rows],
        "Samples harmed": [count(row.forward_harmed) for row in rows],
        "Harmed, reversed": [count(row.reversed_harmed) for row in rows],
    }
    section.table(
        "alternatives",
        columns,
        f"Five kinds of knowledge at {n}. The penalty is the submodel's coefficient of 1/n² less "
        "the full model's. Empty groups are spread evenly, and a simulated ratio has the standard "
        "error of its last digit in parentheses. The last columns count the samples, of "
        f"{count(partitions['replicates'].max())}, in which scaling raises KL(estimate ‖ truth) "
        "and the reversed KL(truth ‖ estimate); a half is added to each count to keep that finite.",
    )


def _penalties(partitions: pd.DataFrame) -> str:
    def names(chosen: pd.Series) -> str:
        return listed("the " + partitions.loc[chosen, "known"])

    positive = partitions["penalty"] > 1e-9
    if positive.all():
        return "The second-order penalty is positive in each case, even for one known cell."
    if not positive.any():
        return "In no case is there a second-order penalty."
    text = (
        f"There is a second-order penalty for {names(positive)}, but none for {names(~positive)}."
    )
    if (partitions["single_cells"] > 0)[positive].any():
        text += " So knowing a single cell can remove the penalty, but need not."
    return text
