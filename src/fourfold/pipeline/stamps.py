"""A job's stamp: everything, other than earlier jobs' outputs, that its outputs depend on."""

from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from fourfold.analyses.registry import package_of
from fourfold.analyses.settings import PRESENTATION
from fourfold.core.locations import PACKAGE, PROJECT, TEMPLATES
from fourfold.pipeline.code import library_versions, modules_reached, source_of
from fourfold.pipeline.hashes import sha256
from fourfold.pipeline.jobs import Job
from fourfold.pipeline.study import Study

_TEMPLATES = {
    "render": ("*.mplstyle",),
    "publish": ("**/*.typ", "**/*.bib", "*.html"),
}


class Stamp(TypedDict):
    settings: dict[str, Any]
    seed: int | None
    data: dict[str, str | None]
    code: dict[str, str | None]
    libraries: dict[str, str]


class Stamper:
    """Stamps the jobs of one study, hashing each file once."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.sha256 = cache(sha256)
        self._code = cache(self._find_code)

    def __call__(self, job: Job) -> Stamp:
        study = self._study
        data: list[str] = []
        if job.analysis is None:
            kind = None
            settings: dict[str, Any] = {"title": study.title, "analyses": study.part_counts()}
        else:
            analysis = study.analyses[job.analysis]
            kind = analysis.kind
            unused = set() if job.stage == "render" else set(PRESENTATION)
            settings = analysis.model_dump(mode="json", exclude_unset=True, exclude=unused)
            data = analysis.data_files() if job.stage == "ingest" else []
        publication = study.publication
        if job.stage == "render":
            settings |= publication.model_dump(include={"figures"}, exclude_unset=True)
            data = publication.figures.files()
        elif job.stage == "publish":
            settings |= publication.model_dump(include={"paper", "formats"}, exclude_unset=True)
            data = publication.files(study.folder)
        code, libraries = self._code(job.stage, kind)
        return Stamp(
            settings=settings,
            seed=study.seed if job.stage in ("simulate", "analyse") else None,
            data={file: self.sha256(study.folder / file) for file in data},
            code=code,
            libraries=libraries,
        )

    def _find_code(
        self, stage: str, kind: str | None
    ) -> tuple[dict[str, str | None], dict[str, str]]:
        roots = [f"fourfold.pipeline.stages.{stage}", "fourfold.pipeline.runner"]
        if kind:
            roots += [f"{package_of(kind)}.{part}" for part in ("settings", stage)]
        modules = modules_reached(roots, drawing=stage in ("render", "publish"))
        files = [source for module in modules if (source := source_of(module))]
        files += [path for glob in _TEMPLATES.get(stage, ()) for path in TEMPLATES.glob(glob)]
        files.append(PROJECT / "scripts" / f"{stage}.py")
        if stage == "publish":
            files += PACKAGE.glob("analyses/*/*.typ")
        code = {_portable_name(path): self.sha256(path) for path in files}
        return dict(sorted(code.items())), library_versions(modules)


@cache
def _portable_name(path: Path) -> str:
    """The same name in a checkout and in an installed wheel."""
    in_package = path.is_relative_to(PACKAGE) and not path.is_relative_to(PACKAGE / "_project")
    return path.relative_to(PACKAGE.parent if in_package else PROJECT).as_posix()
