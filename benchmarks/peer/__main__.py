"""Our cost against the paper's tool, on one scripted endpoint: `make bench`."""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.peer.runs import Measured, peer_python, run_ours, run_theirs
from benchmarks.peer.workload import Work


def compare(work: Work, scratch: Path, paced: bool) -> None:
    python = peer_python()
    if python is None:
        print("The paper's tool is skipped: it needs Python 3.12, and there is none.")
    # The peer spends nearly all its time waiting for replies, so it can run beside ours.
    with ThreadPoolExecutor(1) as pool:
        peer = python and pool.submit(run_theirs, python, work, scratch / "theirs", paced)
        one, one_cached = run_ours(work, scratch / "one", 1, 1, paced)
        batch, batch_cached = run_ours(work, scratch / "batch", 3, 7, paced)
        theirs = peer.result() if peer else None
    print("| | Ours | The paper's tool | Ratio | Aim |\n| --- | --- | --- | --- | --- |")
    for label, ours, figure, aim in [
        ("Calls", one.usage.calls, lambda run: run.usage.calls, 0.62),
        ("Input tokens", one.usage.input_tokens, lambda run: run.usage.input_tokens, 0.6),
        ("Output tokens", one.usage.output_tokens, lambda run: run.usage.output_tokens, 0.5),
        ("Seconds, one cell", one.seconds, lambda run: run.seconds, 0.6),
        ("Seconds, 21 cells", batch.seconds, lambda run: 21 * run.seconds, 0.15),
    ]:
        against = "skipped | "
        if theirs:
            ratio = ours / figure(theirs)
            against = f"{figure(theirs):,.0f} | {ratio:.3f}{' (a miss)' if ratio > aim else ''}"
        print(f"| {label} | {ours:,.0f} | {against} | {aim} |")
    print(
        f"\nUp to date, with no call and no run: one cell {one_cached.seconds:.2f} s, "
        f"21 cells {batch_cached.seconds:.2f} s.\n",
        flush=True,
    )


def scale(work: Work, scratch: Path) -> None:
    print("| Cells, on instant replies | Calls | Seconds | Seconds a cell | Peak MB |")
    print("| --- | --- | --- | --- | --- |")
    for problems in (3, 30):
        run, _ = run_ours(work, scratch / f"scale{problems}", problems, 7, paced=False)
        print(_scale_row(problems * 7, run), flush=True)


def _scale_row(cells: int, run: Measured) -> str:
    times = f"{run.seconds:.0f} | {run.seconds / cells:.2f}"
    return f"| {cells} | {run.usage.calls:,} | {times} | {run.peak_mb:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=["compare", "scale"])
    parser.add_argument("--instant", action="store_true", help="Compare on instant replies.")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        sys.exit(f"{arguments.data} is missing. docs/benchmarks.md says what it must hold.")
    work = Work(arguments.data)
    print("All figures come from scripted replies, and say nothing about quality.\n")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "scale":
            compare(work, Path(scratch), paced=not arguments.instant)
        if arguments.only != "compare":
            scale(work, Path(scratch))


main()
