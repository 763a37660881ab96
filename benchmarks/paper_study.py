"""The paper's whole batch on a scripted endpoint: `python -m benchmarks.paper_study [FOLDER]`.

Three problems by seven backbones, in the full method and the four baselines, are run by one command
and scored by another. Then one cell is run and scored again from the UI. The problems, the first
one's questions and the 360 judgments are real. The replies are scripted, so the coverage figures
mean nothing: this measures calls and time. A FOLDER keeps the study, to look at.
"""

import csv
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import yaml

from tests.support.judge_script import StudyScript, column, discoveries, questions_in, verdict
from tests.support.method_script import field, mark
from tests.support.scripted import ScriptedEndpoint
from tests.support.studies import COMMAND, backbone, update_yaml, write_yaml
from tests.support.ui import Ui

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
EXAMPLE = ROOT / "examples" / "paper" / "schematize.yaml"
BATCH = ("--variant", "full", "--variant", "baselines")
CELLS = 3 * 7 * 5
UI_PROBLEM, UI_BACKBONE = "pl_age", "gpt-5.4"


def number_from(text: str) -> int:
    return zlib.crc32(text.encode())


class PaperScript(StudyScript):
    """Schemas of a real size, reviews that never end early, and verdicts that grow with size."""

    def draft(self, request):
        size = 20 + number_from(request.body["model"] + request.text) % 40
        return {"groups": [], "fields": [field(f"fact_{n}") for n in range(size)]}

    def discoveries(self, request):
        words = request.text.split()
        names = (f"{mark(request)}_{n}" for n in range(4))
        return discoveries(*(column(n, words[number_from(n) % len(words)]) for n in names))

    def verdicts(self, request):
        names = request.shape["$defs"]["Verdict"]["properties"]["fields"]["items"]["enum"]
        return {
            key: verdict(names[:1] if number_from(question) % 80 < len(names) else [])
            for key, question in questions_in(request).items()
        }


def write_study(root: Path, endpoint: ScriptedEndpoint) -> None:
    shutil.copytree(DATA / "paper" / "cases", root / "problems")
    shutil.copytree(DATA / "paper" / "questions", root / "questions")
    for problem in root.glob("problems/*.yaml"):
        if not (folder := root / "questions" / problem.stem).exists():
            for expert in "abc":
                stand_ins = [f"Stand-in question {expert}{n} on {problem.stem}?" for n in range(30)]
                write_yaml(folder / f"{expert}.yaml", {"questions": stand_ins})
    shutil.copy(EXAMPLE, root)
    names = yaml.safe_load(EXAMPLE.read_text("utf-8"))["backbones"]
    backbones = {
        name: backbone(
            endpoint, f"scripted-{n}", input_usd_per_million=1 / n, output_usd_per_million=4 / n
        )
        for n, name in enumerate(names, 1)
    }
    corpus = {"path": str(DATA / "pl_common_courts" / "documents.jsonl.gz")}
    update_yaml(root / "schematize.yaml", backbones=backbones, corpora={"default": corpus})


def measure(root: Path, endpoint: ScriptedEndpoint, label: str, *arguments: str) -> None:
    endpoint.requests.clear()
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    ending = subprocess.run(
        [*COMMAND, *arguments, "--study", str(root)], capture_output=True, text=True
    )
    if ending.returncode:
        sys.exit(ending.stderr[-3000:])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    seconds = time.perf_counter() - started
    print(f"| {label} | {len(endpoint.requests):,} | {seconds:.0f} | {cpu:.0f} |", flush=True)


def scored_cells(root: Path) -> int:
    with (root / "results" / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        return sum(row["status"] == "scored" for row in csv.DictReader(file))


def redo_one_cell_from_the_ui(root: Path, endpoint: ScriptedEndpoint) -> None:
    folder = root / "results" / UI_PROBLEM / UI_BACKBONE
    before = json.loads((folder / "coverage.json").read_bytes())["experts"]
    shutil.rmtree(folder)
    endpoint.requests.clear()
    partition, started = f"{UI_BACKBONE}|{UI_PROBLEM}", time.perf_counter()
    with Ui(root) as ui:
        for launch in (("generate", partition), ("evaluate", partition), ("build_leaderboard",)):
            assert ui.ending(ui.launch(*launch)) == "SUCCESS", launch
    assert json.loads((folder / "coverage.json").read_bytes())["experts"] == before
    seconds = time.perf_counter() - started
    print(f"| One deleted cell, from the UI | {len(endpoint.requests)} | {seconds:.0f} | |")


def main(root: Path) -> None:
    with ScriptedEndpoint(PaperScript(satisfied=False)) as endpoint:
        write_study(root, endpoint)
        print("| Step | Calls | Seconds | CPU seconds |\n| --- | --- | --- | --- |")
        measure(root, endpoint, f"`run`, {CELLS} cells", "run", *BATCH)
        measure(root, endpoint, "`evaluate --rounds`", "evaluate", *BATCH, "--rounds")
        assert scored_cells(root) == CELLS
        measure(root, endpoint, "`run` again", "run", *BATCH)
        measure(root, endpoint, "`evaluate --rounds` again", "evaluate", *BATCH, "--rounds")
        redo_one_cell_from_the_ui(root, endpoint)
        assert scored_cells(root) == CELLS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
