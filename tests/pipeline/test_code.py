import pytest

import fourfold
from fourfold.pipeline import code
from fourfold.pipeline.jobs import Job
from fourfold.pipeline.stamps import Stamper
from fourfold.pipeline.study import load_study


@pytest.mark.parametrize("form", ["from fourfold import {}", "from fourfold import (\n  {},\n)"])
def test_a_public_name_leads_to_its_module_alone(form):
    for name in fourfold.__all__:
        home = getattr(fourfold, name).__module__
        assert code.imports_in(form.format(name)) == {"fourfold", home}


def test_plots_and_matplotlib_are_in_the_stamps_of_drawing_jobs_alone(unbuilt):
    stamper = Stamper(load_study(unbuilt / "study.yaml"))
    for stage in ("ingest", "analyse", "render"):
        stamp = stamper(Job(stage, "one"))
        assert any("/plots/" in file for file in stamp["code"]) == (stage == "render")
        assert ("matplotlib" in stamp["libraries"]) == (stage == "render")
    assert "fourfold/bounds/tables/missing.py" in stamper(Job("analyse", "one"))["code"]
