import json

from fourfold.analyses.products import Results
from fourfold.core.summaries import read_summary, write_json
from fourfold.pipeline.job_files import JobFiles
from fourfold.publishing.account import describe_rows
from fourfold.publishing.reproduction import reproduction_rows
from fourfold.publishing.section import Section
from fourfold.publishing.settings import Figures
from fourfold.publishing.style import use_style
from fourfold.publishing.values import MOST_ROWS, citable

# Result tables of records, or with labels that may be private. Their cells are never given names.
RECORD_TABLES = ("completed", "weights", "units")
OTHER_TABLE = "The study's words on these data were written for another table, and are left out."


def render(bench: JobFiles) -> None:
    """Turn result tables into figures, tables, citable values and the text of one section."""
    settings, (ingest, analyse) = bench.settings, bench.earlier
    results = Results(bench.read_tables(analyse), read_summary(bench.path(analyse.product)))
    tables = {
        name: table.to_dict("list")
        for name, table in results.tables.items()
        if len(table) <= MOST_ROWS and name not in RECORD_TABLES
    }
    write_json(bench.output("values.json"), citable(results.summary, tables))

    input_hash = str(bench.earlier[ingest].outputs[ingest.product])
    title, about, credit = settings.title, settings.about.strip(), settings.credit.strip()
    if (title or about or credit) and not settings.describes(input_hash):
        title, about, credit = None, OTHER_TABLE, ""
        bench.note(
            f"{bench.job.analysis}: its title, `about` and `credit` were written for another "
            f'table, and are left out. Rewrite them, and set `written_for: "{input_hash[:12]}"`.'
        )
    elif (about or credit) and _had_other_table(bench, input_hash, about, credit):
        bench.note(
            f"{bench.job.analysis}: its table has changed, but `about` and `credit` have not. "
            f'Check them, and set `written_for: "{input_hash[:12]}"` to tie them to this table.'
        )
    figures = Figures.model_validate(bench.stamp["settings"].get("figures", {}))
    use_style(figures, bench.folder)
    section = Section(title or str(bench.job.analysis), bench.output, figures)
    section.described = settings.describes(input_hash)
    coding = bench.read_table(ingest, "coding")
    account = describe_rows(coding) if len(coding) else ""
    if about or account:
        section.say(f"{about} {account}".strip())
    bench.kind_stage()(settings, results, section)
    content = {
        "kind": settings.kind,
        "input": input_hash,
        "about": about,
        "account": account,
        "credit": credit,
        **section.content(),
        "reproduction": reproduction_rows(settings.published, input_hash, section.comparable),
    }
    write_json(bench.output("section.json"), content)


def _had_other_table(bench: JobFiles, input_hash: str, about: str, credit: str) -> bool:
    """Whether the last run printed these words beside another table. No output depends on it."""
    try:
        last = json.loads(bench.path(bench.job.product).read_bytes())
        return (last["about"], last["credit"]) == (about, credit) and last["input"] != input_hash
    except (OSError, ValueError, LookupError, TypeError):
        return False
