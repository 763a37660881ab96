"""The one extractor: it builds the table, and it tries a schema for DGR."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import cast

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.errors import ModelError, Refused
from schematize_dagster.extraction.calls import PROMPT, Call, Planner
from schematize_dagster.extraction.checking import check_records
from schematize_dagster.extraction.citing import cite
from schematize_dagster.extraction.doubts import doubt_silence, doubt_stated
from schematize_dagster.extraction.merging import merge
from schematize_dagster.extraction.quotes import Source
from schematize_dagster.extraction.replies import TrialValues, Values
from schematize_dagster.extraction.store import ValueStore
from schematize_dagster.extraction.units import Unit, Units, units_of
from schematize_dagster.extraction.values import ReadAs, Reading, Trial, Value
from schematize_dagster.llm.model import Model
from schematize_dagster.llm.profile import Profile
from schematize_dagster.prompts.library import FIRST_RELEASE, Prompts
from schematize_dagster.records import Record, digest
from schematize_dagster.schema.model import Schema

# Part of the key of stored values: raise it when checking or merging gives other results.
VALUES_FORMAT = 1
NO_TEXT = "The document has no text."


class Answer(Record):
    """What is stored for one unit of one document."""

    values: tuple[Value, ...]
    read_as: ReadAs = "whole"
    # The digest of the wording of the prompt that asked for it.
    wording: str = FIRST_RELEASE


class Extractor:
    """Safe to share between threads. With a store, it asks only for values that it lacks."""

    def __init__(
        self,
        model: Model,
        prompts: Prompts,
        store: ValueStore | None = None,
        stage: str = "extract",
    ) -> None:
        """`stage` labels the calls of `read` in the ledger."""
        self.model = model
        self.prompts = prompts
        self.store = store
        self.stage = stage
        self._planner = Planner(model, prompts)
        # The `wording` of every answer that `read` or `recall` has returned.
        self.prompts_used: set[str] = set()
        self._identity = prompts.identity(PROMPT)

    def read(self, document: Document, schema: Schema) -> Reading:
        """Every field, from the whole document. A failed call leaves its values `failed`."""
        units, scope = units_of(schema), self.scope(document)
        if not document.text.strip():
            return _reading(document, units, {}, NO_TEXT)
        answers, source, error = (
            self.stored(scope, units),
            Source(document.text, document.marks),
            None,
        )
        for batch in self._missing(units, answers):
            try:
                calls = self._planner.parts(document.text, batch)
                fresh = self._settle(batch, source, [(c, self._ask(c, self.stage)) for c in calls])
            except Refused as refusal:
                reading = _reading(document, units, answers, str(refusal), source)
                return reading.model_copy(update={"error": str(refusal), "is_refused": True})
            except ModelError as failure:
                error = str(failure)
                continue
            if self.store:
                items = {unit.key: answer.model_dump(mode="json") for unit, answer in fresh.items()}
                self.store.put(scope, items)
            answers |= fresh
        self.prompts_used.update({answer.wording for answer in answers.values()})
        return _reading(document, units, answers, error, source).model_copy(update={"error": error})

    def trial(
        self,
        document: Document,
        schema: Schema,
        topic: str,
        queries: Sequence[str],
        stage: str = "trial",
    ) -> Trial:
        """A reading that also says whether the document is on the topic, and what did not fit."""
        units, source = units_of(schema), Source(document.text, document.marks)
        answers: dict[Unit, Answer] = {}
        remarks: list[TrialValues] = []
        for batch in self._planner.batches(units, topic):
            call = self._planner.trial(document.text, batch, topic, queries)
            remarks.append(cast(TrialValues, self._ask(call, stage)))
            answers |= self._settle(batch, source, [(call, remarks[-1])])
        verdict = next((remark for remark in remarks if remark.relevant), remarks[0])
        misfits = (misfit.strip() for remark in remarks for misfit in remark.misfits)
        return Trial(
            reading=_reading(document, units, answers, None, source),
            relevant=verdict.relevant,
            relevance_reason=verdict.relevance_reason,
            misfits=tuple(dict.fromkeys(filter(None, misfits))),
        )

    def recall(self, document: Document, schema: Schema, why_missing: str) -> Reading:
        """What is stored, with no call. The other values are `failed`, with this note."""
        units = units_of(schema)
        answers = self.stored(self.scope(document), units)
        self.prompts_used.update({answer.wording for answer in answers.values()})
        return _reading(document, units, answers, why_missing)

    def pending_calls(self, document: Document, schema: Schema) -> Iterator[Call]:
        """The calls that `read` would make."""
        units = units_of(schema)
        if document.text.strip():
            for batch in self._missing(units, self.stored(self.scope(document), units)):
                yield from self._planner.parts(document.text, batch)

    @cached_property
    def _wording(self) -> str:
        return digest(self.prompts.wording(PROMPT, is_small=self.model.profile.small_prompts))

    def scope(self, document: Document) -> str:
        return digest(VALUES_FORMAT, self.model.identity, self._identity, document.text)

    def stored(self, scope: str, units: Units) -> dict[Unit, Answer]:
        items = self.store.get(scope) if self.store else {}
        return {unit: Answer.model_validate(items[unit.key]) for unit in units if unit.key in items}

    def _missing(self, units: Units, answers: dict[Unit, Answer]) -> Iterator[Units]:
        return self._planner.batches([unit for unit in units if unit not in answers])

    def _ask(self, call: Call, stage: str) -> Values:
        return cast(Values, call.send(self.model, stage))

    def _settle(
        self, batch: Units, source: Source, replies: Sequence[tuple[Call, Values]]
    ) -> dict[Unit, Answer]:
        read_as, parts = replies[0][0].read_as, [(call.start, reply) for call, reply in replies]
        values = settle(batch, source, parts, self.model.profile, is_all_read=read_as != "passages")
        return {
            unit: Answer(values=tuple(own), read_as=read_as, wording=self._wording)
            for unit, own in values.items()
        }


def settle(
    batch: Units,
    source: Source,
    replies: Sequence[tuple[int, Values]],
    profile: Profile,
    *,
    is_all_read: bool,
) -> dict[Unit, list[Value]]:
    """The checked values that these replies give. Each comes with the start of its part."""
    values = {}
    doubts = [doubt for _, reply in replies for doubt in reply.doubts]
    for position, unit in enumerate(batch):
        parts = []
        for start, reply in replies:
            stated = check_records(unit, reply.records(position, unit), source, start, profile)
            parts.append(doubt_stated(unit, stated, reply.doubts))
        values[unit] = list(doubt_silence(unit, merge(unit, parts, is_all_read), doubts))
    return values


def _reading(
    document: Document,
    units: Units,
    answers: dict[Unit, Answer],
    why_missing: str | None,
    source: Source | None = None,
) -> Reading:
    source = source or Source(document.text, document.marks)
    values: list[Value] = []
    for unit in units:
        answer = answers.get(unit)
        values += (
            cite(answer.values, unit.fields, source)
            if answer
            else unit.without_values("failed", why_missing)
        )
    in_pieces = (answer.read_as for answer in answers.values() if answer.read_as != "whole")
    return Reading(document_id=document.id, values=tuple(values), read_as=next(in_pieces, "whole"))
