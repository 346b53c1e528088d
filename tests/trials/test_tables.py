"""Tables as users have them, and the errors for those that cannot be analysed."""

import numpy as np
import pandas as pd
import pytest

import fourfold as ff


@pytest.fixture
def frame(simulate):
    return simulate()


def test_absent_rows_order_and_sparse_baselines_change_nothing(frame, trial_of):
    frame.loc[frame["id"] == 4, "y"] = np.nan
    sparse = frame[frame["y"].notna() | (frame["week"] == 2)].sample(frac=1, random_state=1)
    sparse = sparse.assign(base=sparse["base"].where(sparse["week"] == 2)).convert_dtypes()
    for inference in ("jackknife", "von-hippel"):
        first, second = (
            trial_of(rows).effect(strategy="J2R", inference=inference, rng=1)
            for rows in (frame, sparse)
        )
        assert first == second


def test_attendance_counts_every_patient(blues):
    table = blues.attendance().set_index(["arm", "visit"])
    assert table.loc["TAU", 2].tolist() == [45, 0, 3]
    assert table.sum(axis=1).tolist() == [48] * 4 + [52] * 4


@pytest.mark.parametrize(
    "labels",
    [
        ["week 2", "Week 6", "week 10"],
        ["2", "6", "10"],
        ["V-2", "V-6", "V-10"],
        ["day -7", "day -1", "day 3"],
        ["1 month", "1.5 months", "12 months"],
        list(pd.to_datetime(["2020-12-01", "2021-02-01", "2021-10-01"])),
    ],
)
def test_visits_are_put_in_true_order(frame, trial_of, labels):
    named = frame.assign(week=frame["week"].map(dict(zip([2, 6, 10], labels, strict=True))))
    trial = trial_of(named[::-1])
    assert list(trial.visits) == labels
    assert trial.effect().estimate == trial_of(frame).effect().estimate


@pytest.mark.parametrize(
    "labels", [["start", "middle", "end"], ["day 10", "week 2", "month 1"], ["V1", "V2", "EOT"]]
)
def test_an_order_that_is_not_evident_is_asked_for(frame, trial_of, labels):
    weeks = frame["week"].map(dict(zip([2, 6, 10], labels, strict=True)))
    with pytest.raises(ff.FourfoldError, match=r"order of the visits in column 'week'.*`visits`"):
        trial_of(frame.assign(week=weeks))
    assert list(trial_of(frame.assign(week=weeks), visits=labels).visits) == labels
    ordered = pd.Categorical(weeks, labels, ordered=True)
    assert list(trial_of(frame.assign(week=ordered)).visits) == labels


def blank(frame, rows, column="y"):
    return frame.assign(**{column: frame[column].mask(rows)})


def copied_visit(frame):
    y = frame.pivot(index="id", columns="week", values="y")
    y[10] = y[6] + 1
    return frame.assign(y=y.to_numpy().ravel())


BAD_TABLES = [
    (lambda f: pd.concat([f, f[4:5]]), {}, r"'id': '2'.*more than one row.*'week' \('6'\)"),
    (lambda f: f.assign(arm=f["arm"].mask(f.index == 1, "drug")), {}, r"'1'.*one value of 'arm'"),
    (lambda f: f, {"reference": "sham"}, "reference 'sham' is not an arm.*'drug', 'placebo'"),
    (lambda f: f[f["arm"] == "placebo"], {}, "'arm' must have from 2"),
    (lambda f: f.assign(y=np.nan), {}, "'y' has nothing observed"),
    (lambda f: f[:0], {}, "nothing observed"),
    (lambda f: blank(f, f["week"] == 6), {}, "'y' has nothing observed at visit '6'"),
    (lambda f: blank(f, (f["week"] == 10) & (f["arm"] == "drug")), {}, "arm 'drug' has no 'y'"),
    (lambda f: blank(f, f["id"] == 7, "base"), {}, "'7': the patient has no value of 'base'"),
    (lambda f: blank(f, f.index == 3, "week"), {}, "'week'.*is missing"),
    (lambda f: f.assign(b=2 * f["base"]), {"covariates": "b"}, "singular.*column 'b'"),
    (lambda f: f.assign(c=0.1), {"covariates": "c"}, "singular.*column 'c'"),
    (lambda f: f.assign(t=f["week"]), {"covariates": "t"}, "more than one value of 't'"),
    (lambda f: f.assign(y=f["y"].mask(f["week"] == 2, f["base"])), {}, "baseline visit"),
    (copied_visit, {}, "'y' does not converge"),
    (lambda f: blank(f, f["week"] == np.where(f["id"] < 30, 2, 6)), {}, "both visit '2' and"),
    (lambda f: f.assign(y=f["y"].astype(object).mask(f.index == 0, "<5")), {}, "'y': '<5'"),
    (lambda f: f.assign(y=f["y"].fillna(np.inf)), {}, "'y': 'inf'"),
    (lambda f: f.assign(week=f.index), {}, "limit of 40 visits"),
    (lambda f: f, {"visits": [2, 6]}, "'10': is not among `visits`"),
    (lambda f: f, {"visit": None}, "column of visits"),
    (lambda f: f, {"outcome": "score"}, "outcome must name one column, not 'score'"),
    (lambda f: f, {"covariates": ["base"]}, "already in use"),
]


@pytest.mark.parametrize(("change", "options", "message"), BAD_TABLES)
def test_bad_tables_are_named(frame, trial_of, change, options, message):
    with pytest.raises(ff.FourfoldError, match=message):
        trial_of(change(frame), **options).covariance()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "LOCF"}, "strategy must be one of"),
        ({"strategy": "LMCF"}, "'4'.*no last mean"),
        ({"strategy": "arm"}, "'placebo', 'drug': is not a strategy"),
        ({"strategy": "plan"}, "'4': the patient drops out but has no strategy"),
        ({"inference": "bayes"}, "inference must be one of"),
        ({"visit": 3}, "visit must be one of 2, 6, 10"),
        ({"arm": "placebo"}, "arm must be one of 'drug'"),
        ({"delta": [1, 2]}, "each of the 3 visits"),
        ({"delta": {"sham": 1}}, "arm in delta"),
        ({"delta": np.nan}, "delta must be"),
        ({"level": 95}, "level"),
    ],
)
def test_bad_options_are_named(frame, trial_of, options, message):
    frame = blank(frame, frame["id"] == 4).assign(plan=np.where(frame["id"] == 4, None, "j2r"))
    with pytest.raises(ff.FourfoldError, match=message):
        trial_of(frame).effect(**options)


def test_the_jackknife_names_a_patient_it_cannot_do_without(simulate, trial_of):
    frame = simulate(dropout=0, gaps=0)
    trial = trial_of(blank(frame, (frame["arm"] == "drug") & (frame["id"] != 8)))
    with pytest.raises(ff.FourfoldError, match="without patient '8'"):
        trial.effect()


@pytest.mark.parametrize(
    ("gaps", "model"),
    [
        (0, {"factors": "site", "arms": "separate"}),
        (0.1, {"main_effects": "site", "arms": "pooled"}),
    ],
)
def test_the_jackknife_does_without_a_site_of_one_patient(simulate, trial_of, gaps, model):
    frame = simulate(30, gaps=gaps, dropout=0.1)
    lone = frame.groupby("id")["y"].count().idxmax()
    frame["site"] = np.where(frame["id"] == lone, "c", np.where(frame["id"] % 3, "a", "b"))

    without = [
        trial_of(frame[frame["id"] != i], **model).effect(strategy="J2R").estimate
        for i in range(1, 31)
    ]
    error = trial_of(frame, **model).effect(strategy="J2R").standard_error
    assert error == pytest.approx(np.sqrt(29 * np.var(without)), rel=1e-3)


def test_the_mean_stands_in_for_a_missing_covariate_on_request(simulate, trial_of):
    frame = simulate(gaps=0)
    weight, smokes = np.sqrt(frame["id"]).mask(frame["id"] < 4), (frame["id"] % 3 == 0) * 1.0
    smokes = smokes.mask(frame["id"] > 55)
    given = frame.assign(weight=weight, smokes=smokes.map({0: "no", 1: "yes"}))
    model = {"covariates": ["weight", "smokes"], "arms": "pooled"}
    with pytest.raises(ff.FourfoldError, match=r"no value of 'weight'.*`missing_baseline` to mean"):
        trial_of(given, **model)
    filled = frame.assign(weight=weight.fillna(weight.mean()), smokes=smokes.fillna(smokes.mean()))
    found = trial_of(given, **model, missing_baseline="mean").effect()
    assert found.interval == pytest.approx(trial_of(filled, **model).effect().interval)


def test_results_print_and_convert(blues):
    result = blues.effect(strategy="J2R", visit=5, level=0.9)
    assert "J2R" in str(result)
    assert result.confidence_interval(0.9) == result.interval
    table = blues.estimates(strategy="J2R", level=0.9).to_frame()
    pd.testing.assert_frame_equal(table[2:3].reset_index(drop=True), result.to_frame())
    assert "tipping points  -5.2" in str(blues.tipping([-10, 0]))
