"""Other knowledge of the same table, the second-order penalty and the reversed divergence."""

import pandas as pd

from fourfold.analyses.margins import words
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, listed, percent
from fourfold.publishing.section import Ref, Section


def alternatives(results: Results, section: Section) -> None:
    table, n = results.tables["alternatives"], words.at(results.summary["n"])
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
    columns = {
        "Known": table["known"].str.capitalize(),
        "Free parameters": map(count, table["dimension"]),
        "Penalty": [fixed(penalty, 1) for penalty in table["penalty"]],
        "Risk ratio": [words.with_error(r.ratio, r.ratio_error, 3) for r in table.itertuples()],
        "Its limit": map(fixed, table["limit"]),
        "Samples harmed": map(count, table["forward_harmed"]),
        "Harmed, reversed": map(count, table["reversed_harmed"]),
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
    positive = partitions["penalty"] > 1e-9
    if positive.all():
        return "The second-order penalty is positive in each case, even for one known cell."
    if not positive.any():
        return "In no case is there a second-order penalty."
    penalised, free = (listed("the " + partitions["known"][rows]) for rows in (positive, ~positive))
    text = f"There is a second-order penalty for {penalised}, but none for {free}."
    if (partitions["single_cells"] > 0)[positive].any():
        text += " So knowing a single cell can remove the penalty, but need not."
    return text
