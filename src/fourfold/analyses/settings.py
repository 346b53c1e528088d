"""Settings that every kind has. Read on every run, so nothing heavy is imported."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Annotated

from pydantic import BaseModel, Field

from fourfold.inputs.vocabulary import Data, Strict, Text
from fourfold.publishing.settings import Published, TableHash

Level = Annotated[float, Field(gt=0, lt=1, description="Confidence level.")]
Size = Annotated[int, Field(ge=1, le=10**9)]
Probability = Annotated[float, Field(ge=0, le=1)]

# These change what is printed, never what is computed.
PRESENTATION = frozenset({"title", "about", "credit", "written_for", "published"})

# Users' copies of the first release's default study have no `written_for`. These are the tables
# that its `about` texts describe, by the SHA-256 of each text.
_FIRST_RELEASE = {
    "36b72965ccdd": "f4e19c9302c9",  # node-caps
    "372a8b250729": "eab2478dfea1",  # uci-matched
    "8a2cd4c2c819": "2626bff5be02",  # beasley
    "7cfd217014cc": "a88121aa8f54",  # ocbgt-imputed
    "7a1a68e7dde3": "c31df0a0af7f",  # recurrence
    "e90c1fcf57d7": "3b2d56d05375",  # irradiation
    "1d78ac111378": "5118e527e40c",  # bcg
    "dbd9b8b39a6d": "30dabdc1ec67",  # doctors
    "1b2edeca8b49": "7ef213c932f3",  # aids
}


class Analysis(Strict):
    """Base of each kind's `Settings`."""

    kind: str = Field(description="One of the kinds below.")
    title: Text | None = Field(None, description="Heading in the paper; the id by default.")
    about: str = Field("", description="Your own words on the data, printed under the heading.")
    credit: str = Field("", description="Who collected the data, for the paper's data sources.")
    written_for: TableHash | None = Field(
        None,
        description="The first 12 or more digits of the SHA-256 of the input.csv that `title`, "
        "`about` and `credit` describe; `published.input` by default. With another table they "
        "are left out, with a notice.",
    )
    published: Published | None = Field(None, description="Figures for the reproduction table.")

    def describes(self, input_hash: str) -> bool:
        """Whether the title, text and credit may be printed beside the table with this hash."""
        published = self.published.input if self.published and self.data_files() else ""
        released = _FIRST_RELEASE.get(sha256(self.about.strip().encode()).hexdigest()[:12], "")
        return input_hash.startswith(self.written_for or published or released)

    def part_count(self) -> int:
        """How many `simulate` jobs come between ingest and analyse."""
        return 0

    def data_files(self) -> list[str]:
        return sorted({data.file for data in _data_blocks(self)})


def _data_blocks(value: object) -> Iterator[Data]:
    if isinstance(value, Data):
        yield value
    elif isinstance(value, BaseModel):
        yield from _data_blocks(dict(value))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _data_blocks(item)
