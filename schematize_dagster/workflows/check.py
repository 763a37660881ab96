"""Whether a study's backbones and corpora will work, found out before a run pays for it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import write_json
from schematize_dagster.parallel import map_in_threads
from schematize_dagster.progress import Progress, silent
from schematize_dagster.records import digest
from schematize_dagster.results.store import read_result
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import open_retriever
from schematize_dagster.workflows.check_backbone import WAIT_S, BackboneCheck
from schematize_dagster.workflows.check_results import Outcome, Report, attempted

SKIPPED_SHOWN = 5
QUERY_WORDS = 30


def check_study(
    study: Study,
    backbones: Sequence[str] = (),
    *,
    with_corpora: bool = True,
    schema_file: str | None = None,
    wait_s: float = WAIT_S,
    may_download: bool = False,
    progress: Progress = silent,
) -> Iterator[Report]:
    """A report on each backbone, corpus and faulty problem. All are tried side by side."""
    names = list(dict.fromkeys(backbones or study.settings.backbones))
    for name in names:
        study.backbone(name)  # A mistyped name is refused before anything is spent.
    corpus_of, faulty = {}, []
    for name in study.problem_paths if with_corpora else ():
        try:
            corpus_of[name] = study.corpus(study.problem(name).corpus)
        except InputError as error:
            outcomes = [Outcome.failed("file", str(error))]
            faulty.append(Report(kind="problem", name=name, outcomes=outcomes))
    checks: list[Callable[[], Report]] = [
        partial(_kept, BackboneCheck(study, name, schema_file, wait_s, may_download, progress))
        for name in names
    ]
    for name, corpus in study.settings.corpora.items() if with_corpora else ():
        problems = [problem for problem, used in corpus_of.items() if used is corpus]
        checks.append(partial(_corpus_report, study, name, problems, progress))
    yield from map_in_threads(lambda check: check(), checks, len(checks))
    yield from faulty


def last_report(study: Study, backbone: str) -> Report | None:
    """Of the backbone with the settings that it now has."""
    return read_result(_kept_at(study, backbone), Report)


def _kept(check: BackboneCheck) -> Report:
    report = check.report()
    with suppress(OSError):
        write_json(_kept_at(check.study, check.name), report)
    return report


def _kept_at(study: Study, backbone: str) -> Path:
    """Not among the results: it tells of this machine and its keys, and not of the study."""
    settings = study.backbone(backbone).model_dump(exclude_defaults=True)
    return study.state_folder / "checks" / f"{digest(backbone, settings)[:16]}.json"


def _corpus_report(study: Study, name: str, problems: list[str], progress: Progress) -> Report:
    def outcomes() -> Iterator[Outcome]:
        with closing(open_retriever(study, name, progress)) as corpus:
            yield from _contents(corpus)
            for problem in problems:
                yield from attempted(f"filters: {problem}", _filters(study, problem, corpus))

    given = study.corpus(name)
    source = given.path or given.dataset or given.weaviate or given.retriever or ""
    return Report(
        kind="corpus", name=name, source=source, outcomes=attempted("documents", outcomes())
    )


def _contents(corpus: Retriever) -> Iterator[Outcome]:
    ids = corpus.ids()
    first = next(filter(None, map(corpus.get, ids)), None)
    if first is None:
        yield Outcome.failed("documents", "It has none. Correct its entry under `corpora`.")
        return
    yield Outcome.passed("documents", f"It has {len(ids):,} document(s).")
    if skipped := [str(each) for each in corpus.skipped]:
        more = ["`schematize search` names them all."] * (len(skipped) > SKIPPED_SHOWN)
        lines = [f"{len(skipped):,} could not be read.", *skipped[:SKIPPED_SHOWN], *more]
        yield Outcome.warning("skipped", "\n".join(lines))
    yield from attempted("search", _search(corpus, " ".join(first.text.split()[:QUERY_WORDS])))


def _search(corpus: Retriever, words: str) -> Iterator[Outcome]:
    if corpus.search(words, 1):
        yield Outcome.passed("search", "The opening words of a document found a match.")
    else:
        cure = "Try `schematize search`, and check the corpus's `text_column` and `language`."
        yield Outcome.failed("search", f"The opening words of a document found nothing. {cure}")


def _filters(study: Study, problem: str, corpus: Retriever) -> Iterator[Outcome]:
    if filters := study.problem(problem).filters:
        name, count = f"filters: {problem}", len(corpus.ids(filters))
        if count:
            yield Outcome.passed(name, f"They select {count:,} document(s).")
        else:
            yield Outcome.failed(name, "They select no document. Widen the problem's `filters`.")
