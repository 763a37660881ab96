"""How long the workbench's pages take over HTTP, on a large made-up study. No model is needed.

python -m benchmarks.workbench [--judgments 50000] [--folder] [--keep DIR]

The product's writers make a table of 500 judgments, whose rows the Parquet files then repeat under
other ids and titles. The other formats, which no page reads, keep the 500. A study that `--keep`
has left is used again.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.exports.columnar import ROW_GROUP_BYTES
from schematize_dagster.exports.summary import Origin
from schematize_dagster.exports.writing import summarize, write_tables
from schematize_dagster.extraction.reading import DocumentOutcome
from schematize_dagster.extraction.settings import ExtractionSettings
from schematize_dagster.extraction.values import Reading, Value
from schematize_dagster.llm.ledger import AttemptOutcome
from schematize_dagster.llm.tables import attempts
from schematize_dagster.progress import silent
from schematize_dagster.results.saving import new_result
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.schema.loading import parse_schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store, open_retriever
from tests.support.studies import DIALOGUE, write_yaml

CELL = Cell("appeals", "default")
DISTINCT, LONGEST, REPEATS = 500, 391_000, 5
OUTCOMES = ["allowed", "dismissed", "remitted", "withdrawn"]
WORDS = ["tenant", "notice", "deposit", "repair", "arrears", "lease", "costs", "delay", "waiver"]
KINDS = {
    "outcome": ({"type_": "enum", "enum_values": OUTCOMES}, lambda r: r.choice(OUTCOMES)),
    "amount": ({"type_": "integer"}, lambda r: r.randrange(100_000)),
    "rate": ({"type_": "float"}, lambda r: r.randrange(1000) / 8),
    "granted": ({"type_": "boolean"}, lambda r: r.random() < 0.5),
    "heard": ({"type_": "date"}, lambda r: f"{r.randrange(1990, 2025)}-0{r.randint(1, 9)}-12"),
    "reason": ({"type_": "string"}, lambda r: " ".join(r.choices(WORDS, k=8))),
    "topics": (
        {"type_": "enum", "enum_values": WORDS, "multiple": True},
        lambda r: r.choice(WORDS),
    ),
}
FIELDS = [
    {"name": f"{kind}_{n}", "description": f"The {kind} of claim {n}.", **KINDS[kind][0]}
    for n in range(1, 11)
    for kind in KINDS
]
TABLE_PAGE = f"/study/questions/{CELL}/table"
REQUESTS = {
    "a page": TABLE_PAGE,
    "the last page": f"{TABLE_PAGE}?page=1000",
    "a sort by a number": f"{TABLE_PAGE}?sort=amount_3&order=down",
    "a sort by text": f"{TABLE_PAGE}?sort=reason_7",
    "a filter by value": f"{TABLE_PAGE}?where=outcome_2&test=is&value=remitted",
    "a filter by words": f"{TABLE_PAGE}?where=reason_4&test=contains&value=deposit+repair",
    "a filter by any status": f"{TABLE_PAGE}?where=*&test=unverified&value=",
    "a search, a range and a sort": f"{TABLE_PAGE}?search=v+tenant&sort=title"
    "&where=heard_1&test=from&value=2000&where=heard_1&test=to&value=2010",
    "home": "/study",
    "the long judgment": f"{TABLE_PAGE}/judgment?id=00000.txt",
}


def name_of(number: int) -> str:
    return f"{number:05}.txt"


def title_of(number: int) -> str:
    return f"Claimant {number * 7919 % 100_003} v {WORDS[number % len(WORDS)].title()} Ltd"


def made_up(number: int) -> DocumentOutcome:
    chance, text, values = random.Random(number), "", []
    for place, field in enumerate(FIELDS, 1):
        name, draw = field["name"], chance.random()
        value = KINDS[name.partition("_")[0]][1](chance)
        quote = f"The {name} is {value}."
        if draw < 0.2:
            values.append(Value(field=name, status="not_stated"))
        elif draw < 0.21:
            values.append(Value(field=name, status="unverified", value=value, quote=quote))
        else:
            text += f"{place}. "
            span = {"start": len(text), "end": len(text) + len(quote)}
            more = {
                "doubt": "Two sums are named." if draw > 0.99 else None,
                "conflict": draw < 0.212,
            }
            values.append(
                Value(field=name, status="found", value=value, quote=quote, **span, **more)
            )
            text += f"{quote}\n\n"
    metadata = {
        "title": title_of(number),
        "court": chance.choice(["County Court", "High Court", "Court of Appeal"]),
        "date": KINDS["heard"][1](chance),
    }
    reading = Reading(document_id=name_of(number), values=tuple(values))
    return DocumentOutcome(Document(name_of(number), text, metadata), "read", reading)


def write_corpus(path: Path, outcomes: list[DocumentOutcome], count: int) -> None:
    def row(number: int) -> dict:
        document = outcomes[number % DISTINCT].document
        text = f"{document.text}Case {number}.\n\n"
        if number == 0:
            more = (f"{n}. {' '.join(WORDS * 8).capitalize()}.\n\n" for n in range(71, 2000))
            text = (text + "".join(more))[: LONGEST - 1] + "."
        return {**document.metadata, "id": name_of(number), "title": title_of(number), "text": text}

    if path.suffix:
        with path.open("w") as file:
            file.writelines(f"{json.dumps(row(number))}\n" for number in range(count))
        return
    path.mkdir()
    for number in range(count):
        (path / name_of(number)).write_text(row(number)["text"])


def repeat_rows(path: Path, times: int) -> None:
    rows = pq.read_table(path)
    first = pa.array(int(name[:5]) for name in rows["document_id"].to_pylist())
    copies = []
    for copy in range(times):
        numbers = range(copy * DISTINCT, (copy + 1) * DISTINCT)
        for column, make in {"document_id": name_of, "title": title_of}.items():
            if column in rows.column_names:
                cells = pa.array(map(make, numbers)).take(first)
                rows = rows.set_column(rows.column_names.index(column), column, cells)
        copies.append(rows)
    in_group = ROW_GROUP_BYTES * len(rows) // rows.nbytes
    pq.write_table(pa.concat_tables(copies), path, row_group_size=in_group)


def book_calls(study: Study, count: int) -> None:
    """A call for each judgment, since pages add up the ledger."""
    same = {"model": "made-up", "cell": str(CELL), "stage": "extract", "run_id": "made-up"}
    same |= {"outcome": AttemptOutcome.VALID, "started_at": 0, "seconds": 9, "dollars": 0.01}
    same |= {"counted_tokens": 9000, "reserved_usd": 0}
    with call_store(study).database.writing() as connection:
        rows = [{"id": str(n), "key": str(n), **same} for n in range(count)]
        connection.execute(attempts.insert(), rows)


def make_study(root: Path, count: int, is_folder: bool) -> None:
    corpus, times = "judgments" if is_folder else "corpus.jsonl", count // DISTINCT
    model = {"model": "openai/made-up", "api_base": "http://127.0.0.1:9/v1"}
    settings = {"backbones": {"default": model}, "corpora": {"default": {"path": corpus}}}
    problem = {"request": "How do appeals end?", "dialogue": DIALOGUE, "schema": "fields.yaml"}
    write_yaml(root / "schematize.yaml", settings)
    write_yaml(root / "problems/appeals.yaml", problem)
    write_yaml(root / "fields.yaml", {"fields": FIELDS})
    outcomes, schema = list(map(made_up, range(DISTINCT))), parse_schema({"fields": FIELDS})
    write_corpus(root / corpus, outcomes, count)
    with closing(open_retriever(Study(root), None, silent)) as indexed:
        assert len(indexed.ids()) == count
    book_calls(Study(root), count)
    with new_result(Study(root), CELL, TABLE, silent) as result:
        tally = write_tables(result.beside, schema, outcomes)
        for path in result.beside.glob("*.parquet"):
            repeat_rows(path, times)
        for counts in (tally.documents, tally.conflicts, tally.doubts, *tally.statuses.values()):
            counts.update(Counter({key: n * (times - 1) for key, n in counts.items()}))
        origin = Origin(
            model=model["model"], schema_source="fields.yaml", settings=ExtractionSettings()
        )
        result.save(summarize(result.beside, schema, tally, origin, None))


def time_requests(root: Path) -> None:
    """In a new server, so the very first request also loads libraries and reads the table."""
    command = [sys.executable, "-m", "tests.support.workbench", str(root)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip().removesuffix("/study")
            with httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
                print(f"{'Seconds':30}{'first':>8}{'its CPU':>9}{'again':>8}{'its CPU':>9}")
                for name, path in REQUESTS.items():
                    print(f"{name:30}{timed(client, psutil.Process(server.pid), path)}")
        finally:
            server.terminate()


def timed(client: httpx.Client, server: psutil.Process, path: str) -> str:
    """The first request, and the median of the next ones. CPU time is the server's."""
    walls, cpus = [], []
    for _ in range(1 + REPEATS):
        start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        if (status := client.get(path).status_code) != 200:
            return f"  answered {status}"
        walls.append(time.perf_counter() - start)
        cpus.append(sum(server.cpu_times()[:2]) - cpu)
    wall, cpu = statistics.median(walls[1:]), statistics.median(cpus[1:])
    return f"{walls[0]:8.2f}{cpus[0]:9.2f}{wall:8.2f}{cpu:9.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgments", type=int, default=50_000, help="a multiple of 500")
    parser.add_argument("--folder", action="store_true", help="a file for each judgment")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the study here")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        root = given.keep or Path(scratch)
        if not (root / "schematize.yaml").exists():
            make_study(root, given.judgments, given.folder)
        standing = Results(Study(root)).standing(CELL, TABLE)
        assert standing.is_fresh, standing.cause
        time_requests(root)


if __name__ == "__main__":
    main()
