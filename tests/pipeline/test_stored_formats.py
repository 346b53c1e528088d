import json
from pathlib import Path

from fourfold.pipeline.receipts import read_receipt
from fourfold.pipeline.study import load_study
from fourfold.pipeline.yaml_file import read_yaml

STORED = Path(__file__).parent / "format-1"


def test_a_study_of_format_1_opens_whole():
    written = read_yaml(STORED / "study.yaml")["analyses"]
    loaded = load_study(STORED / "study.yaml").analyses
    assert {name: analysis.model_fields_set for name, analysis in loaded.items()} == {
        name: set(keys) for name, keys in written.items()
    }


def test_a_receipt_of_format_1_opens_whole():
    path = STORED / "receipt.json"
    assert read_receipt(path).model_dump() == json.loads(path.read_bytes())
