"""Precision at 10 on the paper's problems: `python -m benchmarks.corpus_precision [--hybrid]`.

The labels come from a noisy keyword rule, which favours search by words: they are no ground
truth. The queries are the problem files' own words, unedited.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml

from schematize_dagster.corpus.opening import open_corpus
from schematize_dagster.corpus.ranking import fused_search, varied_sample
from schematize_dagster.corpus.retriever import Document, Retriever
from schematize_dagster.corpus.settings import CorpusSettings

DATA = Path(__file__).parents[2] / "shared" / "data"
TOP = 10
RETRIEVED = 50
SAMPLED = 4
SEEDS = 20
LABELS = (
    ("pl_age", ["drug_offence"]),
    ("pl_medical_errors", ["medical_error"]),
    ("pl_personal_rights", ["personal_rights"]),
    ("pl_personal_rights", ["personal_rights", "personal_rights_bereavement"]),
)


def precision(documents: Sequence[Document], labelled: set[str], size: int = TOP) -> float:
    return sum(document.id in labelled for document in documents[:size]) / size


def row(retriever: Retriever, problem: str, labels: list[str]) -> str:
    case = yaml.safe_load((DATA / "paper" / "cases" / f"{problem}.yaml").read_text("utf-8"))
    labelled = set(retriever.ids({"topics_heuristic": labels}))
    alone = retriever.search(case["user_input"], TOP)
    queries = [case[key] for key in ("user_input", "problem_help", "user_feedback")]
    fused = fused_search(retriever, queries, RETRIEVED)
    samples = [precision(varied_sample(fused, seed), labelled, SAMPLED) for seed in range(SEEDS)]
    figures = (
        len(labelled) / len(retriever.ids()),
        min(len(labelled), TOP) / TOP,
        precision([hit.document for hit in alone], labelled),
        precision([hit.document for hit in fused], labelled),
        sum(samples) / SEEDS,
    )
    return f"| {problem} | {' or '.join(labels)} | {' | '.join(f'{f:.2f}' for f in figures)} |"


def main() -> None:
    settings = CorpusSettings(path="pl_common_courts", hybrid="--hybrid" in sys.argv)
    print("Against keyword labels, which are no ground truth.\n")
    print(
        "| Problem | Label | By chance | Best possible | The request | Request, questions and "
        f"answers, fused | First {SAMPLED} of the sample |\n" + "| --- " * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        retriever = open_corpus(settings, DATA, Path(folder))
        for problem, labels in LABELS:
            print(row(retriever, problem, labels))


if __name__ == "__main__":
    main()
