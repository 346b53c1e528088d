import pandas as pd

from fourfold.analyses.coverage.designs import NAMES, described
from fourfold.analyses.coverage.figures import coverage_figure, imputations_figure
from fourfold.analyses.coverage.settings import Settings
from fourfold.analyses.imputation.settings import METHOD_NAMES
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, listed, percent
from fourfold.publishing.section import Ref, Section


def render(settings: Settings, results: Results, section: Section) -> None:
    cells, level = results.tables["coverage"], settings.level
    section.say(described(list(settings.designs)))
    section.say(
        Ref("coverage"),
        " and ",
        Ref("performance"),
        f" give the results. We call a coverage too low or too high when an exact test at "
        f"{percent(results.summary['test_level'])} rejects the level of {percent(level)}. "
        + " ".join(_verdicts(cells)),
    )
    section.finding(_finding(cells, level))
    section.limitation("A coverage study speaks only for the designs and sample size simulated.")
    coverage_figure(cells, level, section)
    _table(settings, cells, section)
    _offer(cells, section, "", "")
    if settings.compare_imputations:
        varied = results.tables["imputations"]
        section.say(_effect_of_imputations(varied), " (", Ref("imputations"), ").")
        imputations_figure(varied, level, section)
        for m, rows in varied.groupby("imputations"):
            _offer(rows, section, f"-with-{m}", f", M = {m}")


def _methods(rows: pd.DataFrame) -> str:
    return listed(METHOD_NAMES[method] for method in dict.fromkeys(rows["method"]))


def _span(rows: pd.DataFrame) -> str:
    ends = (percent(end, 1) for end in (rows["coverage"].min(), rows["coverage"].max()))
    return " to ".join(dict.fromkeys(ends))


def _verdicts(cells: pd.DataFrame) -> list[str]:
    sentences = []
    for verdict, word in (("over", "high"), ("under", "low")):
        places = [
            f"for {_methods(rows)} in “{NAMES[design]}” ({_span(rows)})"
            for design, rows in cells[cells["verdict"] == verdict].groupby("design", sort=False)
        ]
        sentences.append(f"It is too {word} {'; '.join(places) or 'for no method'}.")
    if "trial-j2r" in set(cells["design"]):
        j2r = cells[cells["design"] == "trial-j2r"].set_index("method")
        rubin, hippel = j2r.loc["rubin"], j2r.loc["von-hippel"]
        sentences.append(
            f"Under J2R, Rubin's rules report a standard error of {fixed(rubin.estimated_se)} "
            f"where the empirical one is {fixed(rubin.empirical_se)}, and their interval is "
            f"{fixed(rubin.width / hippel.width, 2)} times as wide as von Hippel's."
        )
    if refused := cells["refused"].sum():
        sentences.append(
            f"In {count(refused, 'case')} a method gave no interval, and its figures omit that."
        )
    return sentences


def _finding(cells: pd.DataFrame, level: float) -> str:
    sound = cells[cells["verdict"].eq("nominal").groupby(cells["method"]).transform("all")]
    rubin = cells[cells["method"] == "rubin"]
    where = f"In {count(len(rubin), 'simulated design')}"
    held = "no method's coverage was consistent with that level throughout"
    if len(sound):
        held = f"the coverage of {_methods(sound)} was consistent with that level throughout"
    covered = f"Rubin's {percent(level)} interval covered {_span(rubin)} of the time"
    return f"{where}, {covered}, and {held}."


def _effect_of_imputations(cells: pd.DataFrame) -> str:
    design = cells["design"].iloc[0]
    moves = []
    for method in ("mi-boot-pooled", "boot-mi", "von-hippel"):
        rows = cells[(cells["design"] == design) & (cells["method"] == method)]
        few, many = rows.iloc[0], rows.iloc[-1]
        moves.append(
            f"{METHOD_NAMES[method]} covers {percent(few.coverage, 1)} at a width of "
            f"{fixed(few.width)} with M = {few.imputations}, and {percent(many.coverage, 1)} at "
            f"{fixed(many.width)} with M = {many.imputations}"
        )
    return f"The same fits show what more imputations buy. In “{NAMES[design]}”, {'; '.join(moves)}"


def _table(settings: Settings, cells: pd.DataFrame, section: Section) -> None:
    def with_error(column: str, scale: int, places: int) -> list[str]:
        return [
            f"{fixed(scale * value, places)} ({fixed(scale * error, places)})"
            for value, error in zip(cells[column], cells[f"{column}_error"], strict=True)
        ]

    sizes = dict.fromkeys(map(settings.replicates_of, settings.designs))
    runs = f"{count(next(iter(sizes)))} data sets from each design"
    if len(sizes) > 1:
        runs = f"{count(max(sizes))} data sets from each trial design and "
        runs += f"{count(min(sizes))} from each of the others"
    section.table(
        "performance",
        {
            "Design": cells["design"].map(NAMES).mask(cells["design"].duplicated(), ""),
            "Method": cells["method"].map(METHOD_NAMES),
            "Bias": with_error("bias", 1000, 1),
            "Empirical SE": with_error("empirical_se", 1000, 1),
            "Estimated SE": with_error("estimated_se", 1000, 1),
            "Width": with_error("width", 1000, 1),
            "Coverage (%)": with_error("coverage", 100, 1),
        },
        f"Six {percent(settings.level)} intervals over {runs}, with {count(settings.bootstraps)} "
        f"resamples and {count(settings.imputations)} imputations (2 for von Hippel). Bias, "
        "standard errors (SE) and median width are in thousandths. Monte Carlo errors are in "
        "brackets.",
        align="llrrrrr",
    )


def _offer(cells: pd.DataFrame, section: Section, suffix: str, detail: str) -> None:
    for row in cells.itertuples():
        key = f"{row.design}-{row.method}{suffix}"
        label = f"{NAMES[row.design]}: coverage of {METHOD_NAMES[row.method]}{detail}"
        shown = f"{percent(row.coverage, 1)} ({fixed(100 * row.coverage_error, 1)})"
        section.compare(key, label, 100 * row.coverage, standard_error=100 * row.coverage_error)
        for verdict in ("under", "nominal", "over"):
            section.compare(f"{key}-{verdict}", label, row.verdict == verdict, shown=shown)
