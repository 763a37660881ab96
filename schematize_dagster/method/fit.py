"""How well the draft and the final schema fit documents that neither was tried on."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

from schematize_dagster.corpus.retriever import Document, Filters, Retriever
from schematize_dagster.errors import InputError, Refused
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.extraction.values import Trial
from schematize_dagster.llm.model import Model
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.design import Design
from schematize_dagster.method.sampling import SPARE_ROUNDS, sample_documents
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.method.trials import doubted_in, never_exercised, others_in, stated_in
from schematize_dagster.parallel import map_in_threads
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.records import FormatOne, Record
from schematize_dagster.schema.model import Schema

STAGE = "fit"
USUAL_DOCUMENTS = 3
MAX_DOCUMENTS = 20


class SchemaFit(Record):
    """One schema on all the documents."""

    fields: int
    values: int
    # By document, in the reader's words.
    misfits: dict[str, tuple[str, ...]]
    # By field, in how many documents.
    others: dict[str, int]
    doubts: dict[str, int]
    never_filled: tuple[str, ...]

    @classmethod
    def of(cls, schema: Schema, trials: Sequence[Trial]) -> Self:
        return cls(
            fields=len(schema.fields),
            values=sum(len(stated_in(trial)) for trial in trials),
            misfits={trial.reading.document_id: trial.misfits for trial in trials},
            others=Counter(name for trial in trials for name in others_in(schema, trial)),
            doubts=Counter(name for trial in trials for name in doubted_in(trial)),
            never_filled=tuple(never_exercised(schema, trials)),
        )

    @property
    def figures(self) -> dict[str, float]:
        count = len(self.misfits)
        return {
            "Fields": self.fields,
            "Values for each judgment": self.values / count,
            "Misfits for each judgment": sum(map(len, self.misfits.values())) / count,
            "Fields answered “other”, for each judgment": sum(self.others.values()) / count,
            "Fields in doubt, for each judgment": sum(self.doubts.values()) / count,
            "Fields never filled": len(self.never_filled),
        }

    @property
    def named_fields(self) -> dict[str, list[str]]:
        return {
            "Answered “other”": list(self.others),
            "In doubt": list(self.doubts),
            "Never filled": list(self.never_filled),
        }


class Fit(Record):
    format: FormatOne = 1
    draft: SchemaFit
    final: SchemaFit
    warnings: tuple[str, ...] = ()

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """Each measure, with its figure for the draft and for the final schema."""
        before, after = self.draft.figures, self.final.figures
        return [
            (name, f"{round(before[name], 1):g}", f"{round(after[name], 1):g}") for name in after
        ]


def unseen_documents(
    model: Model,
    prompts: Prompts,
    brief: Brief,
    open_retriever: Callable[[], Retriever],
    filters: Filters | None,
    seen: Sequence[str],
    count: int,
) -> list[Document]:
    """Chosen as DGR's are, with some to spare."""
    method = MethodSettings(dgr_rounds=(1, 1), documents_per_round=count)
    sample = sample_documents(model, prompts, method, brief, open_retriever, filters, seen, STAGE)
    return sample.choose(count + SPARE_ROUNDS, (), ())


def measure_fit(
    model: Model,
    prompts: Prompts,
    design: Design,
    final: Schema,
    documents: Sequence[Document],
    count: int,
) -> Fit:
    """Both schemas are measured on the same documents: the first `count` that are on the topic."""
    extractor, brief = Extractor(model, prompts), design.brief

    def try_both(document: Document) -> tuple[Trial, Trial] | None:
        def trial(schema: Schema) -> Trial:
            return extractor.trial(document, schema, brief.problem, brief.queries, STAGE)

        with suppress(Refused):
            if (after := trial(final)).relevant:
                return trial(design.draft), after
        return None

    pairs: list[tuple[Trial, Trial]] = []
    while batch := documents[: count - len(pairs)]:
        documents = documents[len(batch) :]
        pairs += filter(None, map_in_threads(try_both, batch, model.limits.concurrency))
    if not pairs:
        raise InputError(
            "The search found no document on the topic that the trials have not read already, and "
            "that the provider would read. Add documents to the corpus, or widen the `filters`."
        )
    before, after = zip(*pairs, strict=True)
    return Fit(
        draft=SchemaFit.of(design.draft, before),
        final=SchemaFit.of(final, after),
        warnings=_warnings([*before, *after], len(pairs), count, model.profile.misfits),
    )


def _warnings(trials: Sequence[Trial], read: int, wanted: int, most: int) -> tuple[str, ...]:
    is_so = {
        f"Only {read} unseen document(s) on the topic could be read.": read < wanted,
        "Of some documents, only passages fitted the model's context.": any(
            trial.reading.read_as != "whole" for trial in trials
        ),
        f"A reading lists at most {most} misfits, and some reached that number.": any(
            len(trial.misfits) >= most for trial in trials
        ),
    }
    return tuple(warning for warning, holds in is_so.items() if holds)
