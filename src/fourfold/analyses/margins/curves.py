"""The figure of risks and their ratio against the sample size."""

from fourfold.analyses.margins import words
from fourfold.analyses.margins.settings import Settings
from fourfold.analyses.products import Results
from fourfold.plots.risks import risk_curves
from fourfold.publishing.section import Section


def curves(settings: Settings, results: Results, section: Section) -> None:
    curve, ranges = results.tables["curves"], results.tables["ranges"]
    caption = (
        f"Risk with and without {words.KNOWN[settings.known]} (left), and the ratio of the two "
        "(right). The grey lines mark a ratio of 1 and the large-sample limit."
    )
    if "expansion_ratio" in curve:
        caption += " Curves are exact but for the expansion, and may leave the panel."
    else:
        caption += " The submodel is simulated, and bars span two standard errors each way."
    if words.runs(ranges, "expansion-wrong"):
        caption += " Hatching marks where the expansion picks the wrong model."
    with section.drawing("curves", caption, 2, height=2.3) as axes:
        risk_curves(curve, ranges, results.summary["dimension_ratio"], axes)
