import os
import shutil
import time

import pytest

from fourfold.core.locations import PROJECT
from fourfold.pipeline.code import modules_reached

CLOSING = {"publish", "manifest"}


def jobs(name, *stages):
    return {f"{stage} {name}" for stage in stages or ("ingest", "analyse", "render")}


def ran(output):
    lines = [line.partition("] ")[2] for line in output.splitlines() if line.startswith("[")]
    return set(lines) - {"done"}


def test_a_run_shows_progress_and_says_where_the_paper_is(original):
    assert ran(original.log) == jobs("one") | jobs("two") | CLOSING
    assert original.log.endswith("The paper is results/paper.pdf\n")


def test_an_older_data_file_reruns_its_own_analysis_only(study):
    study.replace("one.csv", "yes,6", "yes,7")
    os.utime(study / "one.csv", (0, 0))
    assert ran(study.fourfold("run")) == jobs("one") | CLOSING
    assert '"events": 7' in (study / "results/one/summary.json").read_text()
    assert not (study / "results/outdated").exists()


@pytest.mark.parametrize(
    ("old", "new", "due"),
    [
        ("kind: missing", "kind: missing\n    level: 0.9", jobs("one") | CLOSING),
        ("kind: missing", "kind: missing\n    title: New", jobs("one", "render") | CLOSING),
        ("Two small", "Some", CLOSING),
        (
            "seed: 5",
            "seed: 6",
            jobs("one", "analyse", "render") | jobs("two", "analyse", "render") | CLOSING,
        ),
        ("seed: 5", "seed: 5  # a comment", set()),
    ],
)
def test_a_setting_makes_due_what_it_affects(study, old, new, due):
    study.replace("study.yaml", old, new)
    assert study.due() == due


@pytest.mark.parametrize(
    ("file", "due"),
    [
        ("src/fourfold/bounds/intervals/melded.py", jobs("two", "analyse", "render") | CLOSING),
        ("src/fourfold/analyses/missing/models.py", jobs("one", "render") | CLOSING),
        (
            "workflow/paper/figures.mplstyle",
            jobs("one", "render") | jobs("two", "render") | CLOSING,
        ),
        ("workflow/paper/fourfold.typ", CLOSING),
        ("src/fourfold/cli/main.py", set()),
    ],
)
def test_edited_code_reruns_what_uses_it(study, tmp_path, file, due):
    project = tmp_path / "edited project"
    for part in ("src", "workflow", "scripts", "profiles"):
        shutil.copytree(PROJECT / part, project / part)
    shutil.copy(PROJECT / "Snakefile", project)
    with (project / file).open("a") as source:
        source.write("\n")
    study.environment = {"PYTHONPATH": str(project / "src")}
    assert ran(study.fourfold("run")) == due


def test_stamps_cover_every_module_that_a_job_loads(study):
    program = """if True:
        import runpy, sys
        sys.argv = sys.argv[1:]
        runpy.run_path(sys.argv[0])
        print(*(name for name in sys.modules if name.startswith("fourfold.")))"""
    for stage in ("ingest", "analyse", "render"):
        script = PROJECT / "scripts" / f"{stage}.py"
        loaded = set(study.call("python", "-c", program, script, "study.yaml", "two").split())
        roots = ["pipeline.runner", f"pipeline.stages.{stage}", f"analyses.two_arm.{stage}"]
        # Reading the study file by hand loads the other kind's settings too.
        unstamped = loaded - modules_reached(f"fourfold.{root}" for root in roots)
        assert unstamped == {"fourfold.analyses.missing", "fourfold.analyses.missing.settings"}
    assert study.due() == set()


def test_an_unzipped_study_neither_fails_nor_reruns(study):
    shutil.rmtree(study / ".snakemake")
    for order, name in enumerate([*study.results(), "one.csv"]):
        os.utime(study / name, (time.time() + 9000 - order * 200,) * 2)
    before = study.inodes()
    assert "Nothing to be done" in study.snakemake()
    assert study.fourfold("run").startswith("Nothing to do")
    assert study.inodes() == before
    study.fourfold("verify")


@pytest.mark.parametrize("keep_metadata", [True, False])
def test_plain_snakemake_remakes_edited_and_deleted_files(study, original, keep_metadata):
    if not keep_metadata:
        shutil.rmtree(study / ".snakemake")
    study.replace("results/one/curve.csv", "0.", "1.")
    next((study / "results/two/figures").glob("*.png")).unlink()
    for name in [*study.results(), "one.csv"]:  # as if unzipped in another time zone
        os.utime(study / name, (time.time() + 9000,) * 2)
    study.snakemake()
    assert study.results() == original.results()


def test_a_dry_run_changes_no_result(study, original):
    study.replace("one.csv", "yes,6", "yes,7")
    assert "ingest one" in study.fourfold("run", "--", "--dry-run")
    assert study.results() == original.results()
    study.replace("one.csv", "yes,7", "yes,6")
    assert "Nothing to be done" in study.snakemake()


def test_only_makes_one_analysis_and_retires_the_paper(study):
    study.replace("study.yaml", "h: [0.05]", "h: []")
    output = study.fourfold("run", "--only", "one")
    assert ran(output) == jobs("one")
    assert output.endswith("The results are in results/one\n")
    assert not (study / "results/paper.pdf").exists()
    assert "Did you mean 'one'" in study.fourfold("run", "--only", "onee", succeeds=False)


def test_a_departed_analysis_is_set_aside_and_strangers_files_stay(study, original):
    text = (study / "study.yaml").read_text()
    (study / "study.yaml").write_text(text[: text.index("  two:")])
    (study / "results/two/notes.txt").write_text("mine")
    assert "results/two/summary.json  (no longer part" in study.fourfold("verify", succeeds=False)
    assert ran(study.fourfold("run")) == CLOSING
    assert study.results("two") == {"results/two/notes.txt": b"mine"}
    assert [*study.results("outdated/two").values()] == [*original.results("two").values()]
    study.fourfold("verify")


def test_a_figure_that_is_no_longer_made_goes(study, stages):
    study.replace("study.yaml", "kind: missing", "kind: missing\n    models: []")
    stages(study / "study.yaml", "render")
    assert (study / "results/one/figures/models.png").exists()
    study.replace("study.yaml", "\n    models: []", "")
    stages(study / "study.yaml", "render")
    assert not (study / "results/one/figures/models.png").exists()


def test_results_copied_in_from_another_study_make_a_run_due(study):
    (study / "results/other/stamps").mkdir(parents=True)
    receipt = (study / "results/one/stamps/ingest.json").read_text()
    (study / "results/other/stamps/ingest.json").write_text(receipt.replace("/one/", "/other/"))
    assert study.due() == CLOSING
