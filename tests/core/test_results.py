from dataclasses import dataclass

import pandas as pd

from fourfold import Interval
from fourfold.core.results import Result
from fourfold.plots.forest import short_labels


@dataclass(frozen=True)
class Example(Result):
    group_name: str
    interval: Interval

    def _table(self):
        return pd.DataFrame({"term": ["<i>"], "estimate": [1 / 3]})


def test_a_result_shows_as_html_in_which_text_stays_text():
    html = Example("<b>", Interval(0.25, 0.5))._repr_html_()
    assert "<th>group name</th><td>&lt;b&gt;</td>" in html and "[0.25, 0.5]" in html
    assert "&lt;i&gt;" in html and "0.333333<" in html


def test_shortened_labels_stay_apart():
    labels = [f"Xanomeline {dose} Dose against the placebo" for dose in ("High", "Low")]
    assert len(set(short_labels(labels, 12))) == 2
