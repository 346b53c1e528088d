"""The paper itself, with the coverage study cut to a few replicates."""

import json
import shutil
import tomllib

import numpy as np
import pytest
from matplotlib.image import imread
from pypdf import PdfReader

from fourfold.core.locations import PROJECT
from fourfold.pipeline.study import load_study
from fourfold.pipeline.yaml_file import read_yaml


@pytest.fixture(scope="module")
def results(tmp_path_factory, stages):
    folder = tmp_path_factory.mktemp("default")
    shutil.copytree(PROJECT / "data", folder / "data")
    study = read_yaml(PROJECT / "study.yaml")
    study["analyses"]["coverage"]["replicates"] = 10
    (folder / "study.yaml").write_text(json.dumps(study, ensure_ascii=False), encoding="utf-8")
    stages(folder / "study.yaml")
    return folder / "results"


def test_every_published_figure_is_compared_and_each_disagreement_explained(results):
    disagreeing = set()
    for name, analysis in load_study(PROJECT / "study.yaml").analyses.items():
        if analysis.published and name != "coverage":
            rows = json.loads((results / name / "section.json").read_bytes())["reproduction"]
            for key, row in zip(analysis.published.figures, rows, strict=True):
                assert row["agrees"] or (row["agrees"] is False and row["note"])
                disagreeing |= set() if row["agrees"] else {key}
    assert disagreeing == {"profile-ratio-at-0.6", "uniform-at-10"}


def test_nothing_is_clipped_at_the_edge_of_a_figure(results):
    figures = sorted(results.glob("*/figures/*.png"))
    assert len(figures) > 15
    for path in figures:
        grey = imread(path)[..., :3].mean(axis=2)
        border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
        assert border.min() > 0.9, path


def test_the_paper_has_all_its_parts_and_no_undefined_number(results):
    text = " ".join(page.extract_text() for page in PdfReader(results / "paper.pdf").pages)
    parts = ["Results", "Methods", "Limitations", "Data sources"]
    assert all(part in text for part in [*parts, "Reproduction of published", "References"])
    assert not {"nan", "None", "inf", "<U+"} & set(text.replace("<U+", " <U+ ").split())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_every_table_compiles_in_latex(results, latex):
    assert (
        "0.291"
        in PdfReader(latex(results, r"\fourfold{ocbgt}{bounds.low}")).pages[0].extract_text()
    )
    assert not [path for path in results.rglob("*.tex") if "U+" in path.read_text()]


def test_the_distributions_ship_the_data_of_the_default_study():
    study = load_study(PROJECT / "study.yaml")
    needed = {file for analysis in study.analyses.values() for file in analysis.data_files()}
    targets = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["hatch"]["build"][
        "targets"
    ]
    assert needed <= set(targets["wheel"]["force-include"]) & set(targets["sdist"]["only-include"])
