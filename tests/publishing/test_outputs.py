"""Users' text stays text in every output, and no output shows a record."""

import csv
import json
import os
import re
import shutil
import subprocess
from html import unescape
from urllib.parse import unquote

import pytest
from pypdf import PdfReader

from fourfold.publishing.glyphs import printable

TITLE = r"""=Café "x" $a_b$ #panic() 5% <b>&</b> \input{x} @ref ~^"""
GROUPS = ["=SUM(A1)", "$x^$ <script>", "[1] 50% é & #a_b", "中"]
FILE = "it's $(x) #1 {é} 5%.csv"


@pytest.fixture(scope="module")
def results(tmp_path_factory, stages):
    folder = tmp_path_factory.mktemp("awkward")
    with (folder / FILE).open("w", newline="", encoding="utf-8") as file:
        rows = [
            [f"person{index}", GROUPS[index % 4], ["yes", "no", ""][index % 3]]
            for index in range(48)
        ]
        csv.writer(file).writerows([["name", "<i>group", "cured $"], *rows])
    single = {"kind": "missing", "title": TITLE, "about": TITLE, "data": {"file": FILE}}
    single["outcome"] = {"column": "cured $"}
    study = {"title": TITLE, "analyses": {"a_1": single, "b": single | {"by": "<i>group"}}}
    (folder / "study.yaml").write_text(json.dumps(study, ensure_ascii=False), encoding="utf-8")
    stages(folder / "study.yaml")
    return folder / "results"


def squeezed(text):
    return re.sub(r"[\s\u00ad]", "", text)


def pdf_text(path):
    return squeezed("".join(page.extract_text() for page in PdfReader(path).pages))


def test_the_paper_prints_text_as_typed(results):
    text = pdf_text(results / "paper.pdf")
    assert all(squeezed(words) in text for words in [TITLE, FILE, *GROUPS[:3]])
    assert "person1" not in text


def test_a_missing_glyph_is_spelled_out_and_reported(results, stages, capsys):
    assert printable("é中θ") == "é<U+4E2D>θ"
    (figure,) = (results / "b/figures").glob("*.pdf")
    assert "<U+4E2D>" in pdf_text(results / "paper.pdf") and "<U+4E2D>" in pdf_text(figure)
    assert squeezed(GROUPS[1]) in pdf_text(figure)
    stages(results.parent / "study.yaml", "publish")
    assert (
        "fonts lack some characters, so it prints their codes: <U+4E2D>" in capsys.readouterr().err
    )


def test_no_csv_cell_is_a_formula(results):
    cells = set()
    for path in results.rglob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            cells.update(cell for row in csv.reader(file) for cell in row)
    assert "'=SUM(A1)" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_the_report_escapes_text_links_its_sources_and_shows_no_record(results):
    page = (results / "report.html").read_text(encoding="utf-8")
    assert not re.search("<(b|i|script)>", page)
    assert all(words in unescape(page) for words in [TITLE, FILE, *GROUPS])
    assert "person1" not in page
    links = re.findall(r'href="([^"]+)"', page)
    assert "a_1/coding.csv" in links and "a_1/curve.csv" in links
    for link in links:
        assert f'id="{link[1:]}"' in page if link[0] == "#" else (results / unquote(link)).is_file()


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH")
def test_the_report_renders_alone_in_a_browser(results, tmp_path):
    shutil.copy(results / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text(
        """<iframe src="report.html" width="1200" onload="
        const page = this.contentDocument;
        document.body.textContent = JSON.stringify({
          title: page.querySelector('h1').textContent,
          images: [...page.images].map(image => image.naturalWidth),
          nodes: [...page.querySelectorAll('#dag rect')].filter(r => r.getBBox().width > 0).length,
          coding: page.querySelectorAll('table.coding').length,
          fetched: this.contentWindow.performance.getEntriesByType('resource').length,
          overflow: page.documentElement.scrollWidth > 1200})"></iframe>"""
    )
    quiet = "gpu quic background-networking component-update sync".split()  # noqa: SIM905
    command = ["chromium", "--headless", "--no-first-run", *(f"--disable-{x}" for x in quiet)]
    command += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    command += ["--dump-dom", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    images = seen.pop("images")
    assert len(images) == len(list(results.glob("*/figures/*.png"))) and min(images) > 1000
    assert seen == {"title": TITLE, "nodes": 10, "coding": 2, "fetched": 0, "overflow": False}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_macros_and_tables_compile_in_latex(results, latex):
    text = pdf_text(latex(results, r"LOW\fourfold{a_1}{bounds.low}N\fourfold{a_1}{counts.events}"))
    assert "LOW0.333N16" in text and "=SUM(A1)" in text and "50%" in text
    group = r"\fourfold{b}{groups.[1] 50+0025 é & +0023a_b.bounds}"
    assert "G[0.333,0.667]" in pdf_text(latex(results, f"G{group}"))
    with pytest.raises(AssertionError, match="No value typo"):
        latex(results, r"\fourfold{a_1}{typo}")
