from fourfold.analyses.products import Results
from fourfold.core.summaries import read_summary, write_json
from fourfold.pipeline.job_files import JobFiles
from fourfold.publishing.account import describe_rows
from fourfold.publishing.reproduction import reproduction_rows
from fourfold.publishing.section import Section
from fourfold.publishing.style import use_style


def render(bench: JobFiles) -> None:
    """Turn result tables into figures, tables and the text of one section."""
    settings, (ingest, analyse) = bench.settings, bench.earlier
    results = Results(
        bench.read_tables(analyse), read_summary(bench.folder / analyse.folder / "summary.json")
    )
    use_style()
    section = Section(settings.title or str(bench.job.analysis), bench.output)
    coding = bench.read_table(ingest, "coding")
    opening = [settings.about.strip(), describe_rows(coding) if len(coding) else ""]
    if any(opening):
        section.say(" ".join(filter(None, opening)))
    bench.kind_stage()(settings, results, section)
    input_hash = bench.earlier[ingest].outputs[f"{ingest.folder}/input.csv"]
    reproduction = reproduction_rows(settings.published, str(input_hash), section.comparable)
    content = {
        "kind": settings.kind,
        "credit": settings.credit.strip(),
        **section.content(),
        "reproduction": reproduction,
    }
    write_json(bench.output("section.json"), content)
