from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fourfold.cli.describe import describe
from fourfold.pipeline.study import load_study


@pytest.fixture
def visits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "patient": [f"Name{k}" for k in range(40)],
            "job": ["bishop", *["clerk"] * 39],
            "arm": ["Drug", "Placebo"] * 20,
            "income": [123457, -99, -99, *rng.integers(20_000, 40_000, 37)],
        }
    )
    table = pd.concat([people.assign(week=4), people[:28].assign(week=8)])
    return table.assign(response=["yes", "no", "no", "-99"] * 17)


def test_the_description_is_a_study_that_runs(visits, stages):
    visits.to_csv("d.csv", index=False)
    Path("study.yaml").write_text(text := describe(Path("d.csv")), encoding="utf-8")
    assert text.count("suspected missing codes: -99") == 2
    assert "Drug (34), Placebo (34)" in text
    stages(Path("study.yaml"))
    table = pd.read_csv("results/main/input.csv").iloc[0]
    assert (table["control"], table["treated_missing"], table["control_missing"]) == (
        "Placebo",
        6,
        13,
    )


@pytest.mark.parametrize("header", [True, False])
def test_it_shows_no_record(visits, header):
    visits.to_csv("d.csv", index=False, header=header)
    text = describe(Path("d.csv"))
    assert not any(secret in text for secret in ("Name", "bishop", "123457", "123,457"))


def test_a_name_cannot_break_out_of_its_comment(visits):
    visits.rename(columns={"job": "job\nseed: 7"}).to_csv("d.csv", index=False)
    Path("study.yaml").write_text(describe(Path("d.csv")), encoding="utf-8")
    assert load_study(Path("study.yaml")).header.seed == 0
