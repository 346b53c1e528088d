"""Running a study's stages in the test's own process, which is far quicker than Snakemake."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from fourfold.core.summaries import read_summary
from fourfold.pipeline.jobs import needed_for
from fourfold.pipeline.plan import Plan
from fourfold.pipeline.runner import run_job
from fourfold.pipeline.study import load_study

ROOT = Path(__file__).parents[1]


def run_stages(study_file, until="manifest"):
    stages = ["ingest", "simulate", "analyse", "render", "step", "publish", "manifest"]
    plan = Plan(load_study(study_file))
    goals = [job for job in plan.graph if stages.index(job.stage) <= stages.index(until)]
    for job in needed_for(plan.graph, goals):
        for note in run_job(plan.task(job, allow_scripts=True)):
            print(note, file=sys.stderr)


@dataclass
class Built:
    folder: Path

    @property
    def summary(self):
        return read_summary(self.folder / "summary.json")

    @property
    def section(self):
        return json.loads((self.folder / "section.json").read_bytes())

    @property
    def text(self):
        """The finding, the paragraphs and the captions, with plain spaces."""
        pieces = [self.section["finding"]]
        for block in self.section["blocks"]:
            spans = block.get("spans", [])
            pieces.append(block.get("caption") or "".join(span.get("text", "") for span in spans))
        return " ".join(pieces).replace("\u00a0", " ")

    def table(self, name):
        return pd.read_csv(self.folder / f"{name}.csv")


@pytest.fixture(scope="session")
def stages():
    return run_stages


@pytest.fixture
def build(tmp_path):
    """`build(settings, {"x.csv": text}, until="analyse")` runs one analysis.

    The shipped tables are at data/. By default it stops after "render"; "publish" typesets too.
    """
    (tmp_path / "data").symlink_to(ROOT / "data")

    def run(settings, files=None, *, until="render", seed=1):
        for name, text in (files or {}).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        study = {"version": 1, "seed": seed, "analyses": {"a": settings}}
        (tmp_path / "study.yaml").write_text(
            json.dumps(study, ensure_ascii=False), encoding="utf-8"
        )
        run_stages(tmp_path / "study.yaml", until)
        return Built(tmp_path / "results" / "a")

    return run


@pytest.fixture
def latex(tmp_path):
    """Compiles a document of a study's macros and all of its exported tables."""

    def run(results, body=""):
        tables = [path.relative_to(results) for path in sorted(results.glob("**/tables/*.tex"))]
        assert tables
        lines = [r"\documentclass{article}\usepackage{booktabs}\input{numbers}\begin{document}"]
        lines += [body, *(rf"\par\input{{{table}}}" for table in tables), r"\end{document}"]
        (tmp_path / "use.tex").write_text("\n".join(lines))
        options = ["-halt-on-error", "-interaction=nonstopmode", "-output-directory", tmp_path]
        done = subprocess.run(
            ["pdflatex", *options, tmp_path / "use.tex"], cwd=results, capture_output=True
        )
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
        return tmp_path / "use.pdf"

    return run
