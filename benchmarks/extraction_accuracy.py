"""A real model against people's coding: `python -m benchmarks.extraction_accuracy STUDY [MODEL]`.

Makes a study in which the model, by default the embedded 1.7B, reads the outcome of the shortest
coded opinions in `en_negligence`, and runs `schematize extract` there.
"""

import csv
import gzip
import json
import sys
from pathlib import Path

from tests.support.studies import start_schematize, write_corpus, write_yaml

NEGLIGENCE = Path(__file__).parents[2] / "shared/data/en_negligence"
EMBEDDED = "embedded/HuggingFaceTB/SmolLM2-1.7B-Instruct"
OPINIONS = 20
OUTCOME = {
    "name": "outcome",
    "type_": "enum",
    "enum_values": ["affirm", "reverse", "mixed"],
    "description": "What this appeal court did with the lower court's decision. "
    "Mixed means affirmed in part and reversed in part.",
}


def make_study(root: Path, model: str) -> None:
    with (NEGLIGENCE / "gold.csv").open(encoding="utf-8") as file:
        outcomes = {row["id"]: row["outcome"] for row in csv.DictReader(file)}
    with gzip.open(NEGLIGENCE / "documents.jsonl.gz") as lines:
        coded = [opinion for opinion in map(json.loads, lines) if opinion["id"] in outcomes]
    shortest = sorted(coded, key=lambda opinion: len(opinion["text"]))[:OPINIONS]
    settings = {
        "backbones": {"default": {"model": model}},
        "corpora": {"default": {"path": "corpus.jsonl"}},
    }
    write_yaml(root / "schematize.yaml", settings)
    write_yaml(root / "outcome.yaml", {"fields": [OUTCOME]})
    problem = {"request": "How do appeals in negligence cases end?", "schema": "outcome.yaml"}
    write_yaml(root / "problems/negligence.yaml", problem)
    write_corpus(root, shortest)
    rows = "".join(f"{opinion['id']},{outcomes[opinion['id']]}\n" for opinion in shortest)
    (root / "gold").mkdir(exist_ok=True)
    (root / "gold/negligence.csv").write_text(f"id,outcome\n{rows}", "utf-8")


def main(study: str, model: str = EMBEDDED) -> None:
    make_study(Path(study), model)
    sys.exit(start_schematize("extract", study=study).wait())


if __name__ == "__main__":
    main(*sys.argv[1:])
