"""Intercurrent events and deltas, against the definitions; completed data and users' analyses."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fourfold as ff

WEEKS = np.array([2, 6, 10, 14])
PLAN = {"harm": "JR", "no benefit": "CIR", "moved": "MAR", "rescue": "CR", "death": "LMCF"}


@pytest.fixture(scope="module")
def frame(simulate):
    frame = simulate(160, visits=4, dropout=0.08)
    has_event = frame["id"] % 7 < 2
    return frame.assign(
        stop=pd.Series(WEEKS[1 + frame["id"] % 3]).where(has_event),
        why=pd.Series(np.array(list(PLAN))[frame["id"] % 5]).where(has_event),
    )


@pytest.fixture(scope="module")
def trial(frame, trial_of):
    return trial_of(frame, event_visit="stop", event_reason="why", arms="separate")


def wide(frame):
    return frame.pivot(index="id", columns="week", values="y").to_numpy()


def joint_covariance(own, reference, k):
    """Carpenter, Roger and Kenward's: later visits follow earlier ones as in the reference."""
    slopes = np.linalg.solve(reference[:k, :k], reference[:k, k:])
    later = reference[k:, k:] - slopes.T @ (reference[:k, :k] - own[:k, :k]) @ slopes
    cross = own[:k, :k] @ slopes
    return np.block([[own[:k, :k], cross], [cross.T, later]])


def test_events_follow_the_definitions(frame, trial, trial_of):
    patients = frame.drop_duplicates("id")
    drug, base = (patients["arm"] == "drug").to_numpy(), patients["base"].to_numpy()
    hidden = (frame["week"] >= frame["stop"]) & (frame["why"] != "moved")
    before = frame.assign(y=frame["y"].mask(hidden))
    sigma = [trial_of(before, arms="separate").covariance(a).to_numpy() for a in trial.arms]
    x, betas = np.column_stack([np.ones(160), base]), []
    for own, covariance in zip((~drug, drug), sigma, strict=True):
        seen = ~np.isnan(wide(before)[own]).ravel()
        design = np.kron(x[own], np.eye(4))[seen]
        weighted = np.linalg.solve(np.kron(np.eye(80), covariance)[np.ix_(seen, seen)], design).T
        beta = np.linalg.solve(weighted @ design, weighted @ wide(before)[own].ravel()[seen])
        betas.append(beta.reshape(2, 4))

    y = wide(frame).copy()
    for i, (stop, why) in enumerate(patients[["stop", "why"]].to_numpy()):
        seen, own, reference = ~np.isnan(y[i]), x[i] @ betas[int(drug[i])], x[i] @ betas[0]
        k = np.flatnonzero(seen).max() + 1 if pd.isna(stop) else list(WEEKS).index(stop)
        mixed = joint_covariance(sigma[int(drug[i])], sigma[0], k)
        mean, covariance = {
            "MAR": (own, sigma[int(drug[i])]),
            "JR": (np.r_[own[:k], reference[k:]], mixed),
            "CIR": (np.r_[own[:k], reference[k:] + (own - reference)[k - 1]], mixed),
            "CR": (reference, sigma[0]),
            "LMCF": (np.r_[own[:k], [own[k - 1]] * (4 - k)], sigma[int(drug[i])]),
        }[PLAN.get(why, "MAR")]
        deviation = np.linalg.solve(covariance[np.ix_(seen, seen)], (y[i] - mean)[seen])
        delta = 2 * (why == "harm") + drug[i] * 0.5 * (why == "rescue") - 1 * (not drug[i])
        shifted = mean + delta * np.maximum(np.arange(1, 5) - k, 0)
        y[i, ~seen] = shifted[~seen] + covariance[np.ix_(~seen, seen)] @ deviation
    effects = np.linalg.lstsq(np.column_stack([drug, x]), y)[0][0]

    delta = {"harm": 2, "drug": {"rescue": 0.5}, "placebo": -1}
    found = trial.estimates(strategy=PLAN, delta=delta, growing=True, average=True).rows[:5]
    assert [row.estimate for row in found] == pytest.approx([*effects, effects.mean()], rel=1e-6)
    assert found[0].assumption == "by reason + growing δ"


def test_a_column_of_strategies_is_the_same_as_reasons(frame, trial, trial_of):
    by_column = trial_of(
        frame.assign(plan=frame["why"].map(PLAN)), event_visit="stop", arms="separate"
    )
    assert by_column.effect(strategy="plan").interval == trial.effect(strategy=PLAN).interval


def test_every_patient_is_counted_by_event_and_strategy(frame, trial):
    table, patients = trial.events(PLAN), frame.groupby("id").last(skipna=False)
    assert table.groupby("arm")["patients"].sum().tolist() == [80, 80]
    counts = table.groupby(["event", "strategy"])["patients"].sum()
    assert counts["harm", "J2R"] == (patients["why"] == "harm").sum()
    assert (
        counts["dropout without an event", "MAR"]
        == (patients["y"].isna() & patients["why"].isna()).sum()
    )
    after = frame[frame["week"] >= frame["stop"]].groupby("id")["y"].count()
    assert table["observed_after"].sum() == (after > 0).sum()


def test_a_completers_strategy_is_not_ignored_in_silence(frame, trial_of):
    frame = frame.assign(plan="J2R")
    completers = frame[frame["week"] == 14]["y"].count()
    with pytest.warns(UserWarning, match=f"{completers} patients are given a strategy"):
        table = trial_of(frame).events("plan")
    assert table[table["event"].str.contains("though")]["patients"].sum() == completers
    with pytest.raises(ff.FourfoldError, match="a strategy in 'plan', but no 'stop'"):
        trial_of(frame, event_visit="stop").effect(strategy="plan")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": {"harm": "J2R"}}, "reasons with no strategy: .*'moved'"),
        ({"strategy": PLAN | {"bored": "CR"}}, "reason in strategy.*'bored'"),
        ({"strategy": PLAN | {"harm": "LOCF"}}, "'LOCF'"),
        ({"delta": {"bored": 1}}, "arm or reason in delta"),
    ],
)
def test_bad_plans_are_named(trial, options, message):
    with pytest.raises(ff.FourfoldError, match=message):
        trial.effect(**options)


def test_an_event_must_begin_at_a_visit(frame, trial_of):
    with pytest.raises(ff.FourfoldError, match=r"'stop' is .*not a visit.*'2', '6'"):
        trial_of(frame.assign(stop=frame["stop"] + 1), event_visit="stop")


@pytest.mark.parametrize(("better", "end", "limit"), [("lower", 1, 4), ("higher", 0, -4)])
def test_tipping_point_against_a_margin(blues, better, end, limit):
    tipping = blues.tipping(margin=4, better=better, growing=True)
    assert len(tipping.points) == 1
    at_point = blues.effect(delta=tipping.point, growing=True)
    assert at_point.interval[end] == pytest.approx(limit, abs=1e-3)


def test_completed_data_keep_what_was_observed_and_centre_on_conditional_means(frame, trial):
    options = {"strategy": PLAN, "delta": 3}
    completed = trial.impute(**options, imputations=200, columns="why", rng=1)
    first, seen = completed[-1], frame["y"].notna()
    assert len(completed) == 200
    assert first["imputed"].equals(~seen)
    assert first["y"][seen].equals(frame["y"][seen])
    assert first[["id", "week", "why"]].equals(frame[["id", "week", "why"]])
    last = completed.to_frame().query("week == 14")
    x = np.column_stack([first["arm"] == "drug", first["base"], np.ones(640)])[3::4]
    effects = np.linalg.lstsq(x, last["y"].to_numpy().reshape(200, -1).T)[0][0]
    expected = trial.effect(**options).estimate
    assert effects.mean() == pytest.approx(expected, abs=4 * effects.std() / np.sqrt(200))


def ancova(frame):
    last = frame[frame["week"] == 14]
    assert last["id"].is_unique
    x = np.column_stack([last["arm"] == "drug", last["base"], np.ones(len(last))])
    beta, squares, *_ = np.linalg.lstsq(x, last["y"])
    return beta[0], squares[0] / 157 * np.linalg.inv(x.T @ x)[0, 0], 157


@pytest.mark.parametrize("inference", ["rubin", "mi-boot-pooled"])
def test_an_own_ancova_is_the_built_in_one(trial, inference):
    options = {"strategy": "CIR", "delta": 1, "imputations": 3, "bootstraps": 10, "rng": 1}
    own = trial.analyse(ancova, inference=inference, **options)
    assert own.interval == pytest.approx(trial.effect(inference=inference, **options).interval)


def test_an_own_analysis_in_resamples_agrees_with_the_jackknife(trial):
    own, exact = trial.analyse(ancova, strategy="J2R", rng=1), trial.effect(strategy="J2R")
    assert own.failed == 0
    assert own.estimate == pytest.approx(exact.estimate, abs=4 * own.monte_carlo_error)
    assert own.standard_error == pytest.approx(exact.standard_error, rel=0.2)


@pytest.mark.parametrize(("inference", "message"), [("rubin", "variance"), ("jackknife", "linear")])
def test_an_own_analysis_is_not_pooled_wrongly(trial, inference, message):
    with pytest.raises(ff.FourfoldError, match=message):
        trial.analyse(lambda frame: frame["y"].median(), inference=inference, imputations=2)


def test_results_plot_and_show_their_delta(blues):
    both = blues.estimates(inference="satterthwaite") + blues.estimates(strategy="J2R", delta=2)
    _, right = both.plot(Figure().subplots(1, 2))
    labels = [label.get_text() for label in right.get_yticklabels()]
    assert labels == ["MAR, satterthwaite", "J2R + δ, jackknife"]
    assert "J2R + δ" in both._repr_html_()
    tipping = blues.tipping()
    axes = tipping.plot(Figure().subplots())
    assert axes.lines[-1].get_xdata()[0] == tipping.point
    assert len(blues.tipping(reference_deltas=None).plot(Figure().subplots(1, 2))) == 2
    assert blues.responders(at_most=10).plot(Figure().subplots()).collections
