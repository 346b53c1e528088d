"""Every study, command and snippet of the manual is run, in the order of its page.

`sh` blocks install or need a cluster: .ci/run and tests/cluster/slurm.sh run those.
"""

import ast
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NUMBER = r"-?(?:\d+(?:\.\d+)?|inf)"
SHOWN_VALUE = re.compile(rf"[\[(]?{NUMBER}(?:, {NUMBER})*[\])]?")
RUNNABLE = {"yaml", "python", "console", "latex"}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def name(page):
    return page.relative_to(ROOT).as_posix()


def run_commands(transcript):
    """Lines shown under a command must be among those that it prints."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE):
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        assert shown in done.stdout


def run_python(text, source, namespace):
    """A comment of numbers alone, after an expression, is its value to the digits shown."""
    lines = text.splitlines()
    for statement in ast.parse(text).body:
        comment = lines[statement.end_lineno - 1].partition("  # ")[2]
        if not (isinstance(statement, ast.Expr) and SHOWN_VALUE.fullmatch(comment)):
            exec(compile(ast.Module([statement], []), source, "exec"), namespace)
            continue
        values = np.ravel(eval(compile(ast.Expression(statement.value), source, "eval"), namespace))
        for value, shown in zip(values, re.findall(NUMBER, comment), strict=True):
            half_unit = 0.5 * 10.0 ** -len(shown.partition(".")[2])
            assert value == pytest.approx(float(shown), abs=half_unit), ast.unparse(statement)


def test_a_wrong_value_in_the_manual_is_caught():
    run_python("(1 / 3, 2)  # [0.333, 2]", "page", {})
    with pytest.raises(AssertionError):
        run_python("1 / 3  # 0.334", "page", {})


@pytest.mark.parametrize(
    "page", [page for page in PAGES if RUNNABLE & {block[0] for block in blocks(page)}], ids=name
)
def test_page_runs(page, tmp_path, monkeypatch, stages):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data", "data")
    shutil.copy(ROOT / "study.yaml", ".")
    namespace = {}
    for language, file, text in blocks(page):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        elif language == "yaml":
            Path("study.yaml").write_text(text, encoding="utf-8")
            stages(Path("study.yaml"))
            assert Path("results/paper.pdf").read_bytes().startswith(b"%PDF")
        elif language == "python":
            run_python(text, name(page), namespace)
        elif language == "console":
            run_commands(text)
        elif language == "latex" and shutil.which("pdflatex"):
            Path("use.tex").write_text(text, encoding="utf-8")
            subprocess.run(
                ["pdflatex", "-halt-on-error", "-interaction=batchmode", "use"], check=True
            )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "data/README.md", ROOT / "results/README.md"], ids=name
)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_page_of_keys_matches_the_schema():
    keys = runpy.run_path(ROOT / "docs/keys.py")
    assert keys["PAGE"].read_text(encoding="utf-8") == keys["page"](), "Run python docs/keys.py"
    rows = [row for model in keys["headed_models"]().values() for row in keys["rows"](model)]
    assert [key for key, _, meaning in rows if not meaning] == []
