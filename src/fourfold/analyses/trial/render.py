import numpy as np
import pandas as pd

from fourfold.analyses.products import Results
from fourfold.analyses.trial.settings import Settings
from fourfold.analyses.trial.tipping import tipping
from fourfold.analyses.trial.wording import INFERENCE, assumption, at, short, side
from fourfold.core.formatting import count, fixed, interval, listed, number, percent, plain, pvalue
from fourfold.plots import trials as plots
from fourfold.plots.forest import forest_height, shortened
from fourfold.plots.style import legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

ENDS = ["interval_low", "interval_high"]


def render(settings: Settings, results: Results, section: Section) -> None:
    estimates, attendance = results.tables["estimates"], results.tables["attendance"]
    reference, last = attendance["arm"].iloc[0], attendance["visit"].iloc[-1]
    effects = estimates[(estimates["quantity"] == "effect") & (estimates["visit"] == last)]
    effects = pd.concat(rows for _, rows in _by_arm(effects))
    section.say(_design(settings, results))
    section.say(
        " ".join(_conclusion(settings, rows, reference) for _, rows in _by_arm(effects)),
        _rubin_beside_jackknife(effects) if results.summary["dropouts"] else "",
        " See ",
        Ref("strategies"),
        " and ",
        Ref("effects"),
        ".",
    )
    main = effects.drop_duplicates("arm")
    differences = (
        f"{number(row.estimate)} {interval((row.interval_low, row.interval_high))} for {row.arm}"
        for row in main.itertuples()
    )
    section.finding(
        f"Under {assumption(main['strategy'].iloc[0])}{' with a delta' * bool(settings.delta)}, the"
        f" difference from {reference} in {settings.outcome.column}{at(settings, last)} is"
        f" {listed(differences)}."
    )
    section.limitation(
        "A trial's data cannot tell the strategies for dropout apart. All of them take gaps before"
        " dropout to be missing at random, and the arms to share one covariance."
    )
    _figure(settings, estimates, effects, reference, section)
    _table(settings, effects, reference, section)
    if settings.tipping:
        tipping(settings, results, reference, section)
    if not settings.delta:  # input.csv, to which published figures are tied, does not hold it
        _offer(effects, section)


def _by_arm(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return list(rows.groupby("arm", sort=False))


def _design(settings: Settings, results: Results) -> str:
    attendance, summary = results.tables["attendance"], results.summary
    last = attendance.groupby("arm", sort=False).last()
    lost = (
        f"{count(row.dropped_out)} of {count(row.dropped_out + row.observed)} in {row.Index}"
        for row in last.itertuples()
    )
    text = (
        f"The outcome, {settings.outcome.column}, is missing{at(settings, last['visit'].iloc[0])}"
        f" for {count(summary['dropouts'])} of {count(summary['patients'], 'patient')}:"
        f" {listed(lost)}."
    )
    if not summary["dropouts"]:
        text = (
            f"All {count(summary['patients'], 'patient')} have the outcome,"
            f" {settings.outcome.column}{at(settings, last['visit'].iloc[0])}."
        )
    if summary["without_outcome"] and settings.visit:
        text += f" The analysis keeps the {count(summary['without_outcome'], 'patient')} with no"
        text += " outcome at any visit."
    if gaps := attendance["gaps"].sum():
        text += f" It imputes {count(gaps, 'gap')} between visits under MAR."
    terms = [f"the baseline score ({settings.baseline})"] * bool(settings.baseline) + [
        f"{row.column} (as a {'factor' if row.factor else 'number'})"
        for row in results.tables["terms"].itertuples()
    ]
    if terms:
        text += f" Imputation and analysis adjust for {listed(terms)}."
    for arm, deltas in settings.delta.items():
        shifts = listed(map(plain, deltas))
        text += f" Values imputed after dropout in {arm} are shifted by {shifts}"
        text += " at successive visits." if len(deltas) > 1 else "."
    return text


def _conclusion(settings: Settings, rows: pd.DataFrame, reference: str) -> str:
    main = rows.iloc[0]
    text = (
        f"Under {assumption(main.strategy)}, the adjusted mean in {main.arm} minus that in"
        f" {reference} is {number(main.estimate)}{at(settings, main.visit)}, with the"
        f" {percent(settings.level)} interval {interval(main[ENDS])}"
        f" ({INFERENCE[main.inference]})."
    )
    alike = rows[rows["inference"] == main.inference]
    if len(alike) == 1:
        return text
    excluding = list(map(short, alike["strategy"][side(alike) != 0]))
    verdict = f"that interval excludes zero only under {listed(excluding)}"
    if len(excluding) in (0, len(alike)):
        verdict = f"{'every' if excluding else 'no'} such interval excludes zero"
    least, most = number(alike["estimate"].min()), number(alike["estimate"].max())
    span = f"stays at {least}" if least == most else f"runs from {least} to {most}"
    return f"{text} Across the {len(alike)} strategies, the estimate {span}, and {verdict}."


def _rubin_beside_jackknife(effects: pd.DataFrame) -> str:
    errors = effects.pivot(index=["arm", "strategy"], columns="inference", values="standard_error")
    if not {"rubin", "jackknife"} <= set(errors):
        return ""
    ratios = errors["rubin"] / errors["jackknife"]
    arm, strategy = ratios.idxmax()
    text = (
        f" For {arm} under {short(strategy)}, Rubin's standard error is {number(ratios.max())}"
        " times the jackknife's"
    )
    pair = effects.set_index(["arm", "strategy"]).sort_index().loc[arm, strategy]
    pvalues = dict(zip(pair["inference"], map(pvalue, pair["pvalue"]), strict=True))
    text += f" (p = {pvalues['rubin']} against {pvalues['jackknife']})"
    if strategy != "MAR" and (arm, "MAR") in ratios.index:
        text += f"; under MAR the ratio is {number(ratios[arm, 'MAR'])}"
    return f"{text}."


def _figure(
    settings: Settings,
    estimates: pd.DataFrame,
    effects: pd.DataFrame,
    reference: str,
    section: Section,
) -> None:
    main = effects.iloc[0]
    figure, (left, right) = panels(1, 2, height=max(2.2, forest_height(len(effects))))
    means = estimates[
        (estimates["quantity"] == "mean")
        & (estimates["strategy"] == main.strategy)
        & (estimates["inference"] == main.inference)
    ]
    plots.adjusted_means(left, means)
    outcome = shortened(settings.outcome.column, 14)
    left.set(xlabel=shortened(settings.visit or "", 30), ylabel=f"Adjusted mean {outcome}")
    labels = [
        short(row.strategy) + f", {INFERENCE[row.inference]}" * (len(settings.inference) > 1)
        for row in effects.itertuples()
    ]
    legend_above(figure)
    plots.effects(right, effects, labels)
    right.set(xlabel=f"Difference from {shortened(reference + at(settings, main.visit), 26)}")
    section.figure(
        "strategies",
        figure,
        f"Left: adjusted means under {assumption(main.strategy)}, with {percent(settings.level)}"
        f" confidence intervals ({INFERENCE[main.inference]}). Right: the effect and its interval"
        " under each strategy for dropout.",
    )


def _table(settings: Settings, effects: pd.DataFrame, reference: str, section: Section) -> None:
    labels = {"Arm": effects["arm"]} if effects["arm"].nunique() > 1 else {}
    labels |= {
        "Strategy": map(short, effects["strategy"]),
        "Inference": map(INFERENCE.get, effects["inference"]),
    }
    places = max(0, 2 - int(np.floor(np.log10(effects["standard_error"].min()))))
    columns = labels | {
        "Estimate": (fixed(value, places) for value in effects["estimate"]),
        "SE": (fixed(value, places) for value in effects["standard_error"]),
        f"{percent(settings.level)} interval": (
            interval(ends, places) for ends in effects[ENDS].to_numpy()
        ),
        "p": map(pvalue, effects["pvalue"]),
    }
    caption = (
        f"Difference in adjusted mean {settings.outcome.column} from {reference}"
        f"{at(settings, effects['visit'].iloc[0])}, with its standard error (SE)."
    )
    simulated = effects[effects["inference"] != "jackknife"]
    if len(simulated):
        errors = effects["monte_carlo_error"].where(effects["inference"] != "jackknife")
        errors = errors.mask(errors < 1e-12 * effects["standard_error"], 0)  # nothing was imputed
        columns["MC error"] = (number(error, 2) for error in errors)
        caption += " MC error is the Monte Carlo error of the estimate."
    for how, rows in simulated.groupby("inference", sort=False):
        most = rows[["imputations", "bootstraps", "failed"]].max()
        caption += f" For {INFERENCE[how]}: {count(most.imputations, 'imputation')}"
        if most.bootstraps:
            varies = rows["bootstraps"].nunique() > 1
            caption += f", {'up to ' * varies}{count(most.bootstraps, 'resample')}"
        caption += f"; up to {count(most.failed)} could not be fitted" * bool(most.failed) + "."
    section.table("effects", columns, caption, align=("l" * len(labels)).ljust(len(columns), "r"))


def _offer(effects: pd.DataFrame, section: Section) -> None:
    several = effects["arm"].nunique() > 1
    for row in effects.itertuples():
        key = f"{f'{row.arm}-' * several}{row.strategy}-{row.inference}".lower()
        label = f"{f'{row.arm}, ' * several}{short(row.strategy)}, {INFERENCE[row.inference]}"
        error = 0 if row.inference == "jackknife" else row.monte_carlo_error
        section.compare(f"{key}-estimate", f"Effect: {label}", row.estimate, standard_error=error)
        section.compare(f"{key}-standard-error", f"Standard error: {label}", row.standard_error)
