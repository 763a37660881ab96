"""The requests with which `check` tries a backbone: one for each stage, in its real reply format.

The stages are run as they are, on a stand-in that makes no call, to learn what they would ask.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel

from schematize_dagster.corpus.retriever import Document, Filters, Hit, Retriever
from schematize_dagster.errors import InputError, PromptTooLong
from schematize_dagster.evaluation.judge import Judge
from schematize_dagster.evaluation.prompts import JudgePrompts
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.extraction.screening import Screener
from schematize_dagster.llm.client import Client
from schematize_dagster.llm.model import Message, ReplyT
from schematize_dagster.llm.reply_format import reply_format
from schematize_dagster.method.candidates import judge_candidates
from schematize_dagster.method.pdh import Exchange, ask_clarifying_questions
from schematize_dagster.method.pipeline import design_schema
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.results.chosen_schema import choose_schema, uses_generated_schema
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.tuning.reflection import Reflector
from schematize_dagster.workflows.rehearsal import Rehearsal

# Fictional and model-written. No document of the user's is sent.
REQUEST = "Which appeals about unpaid rent succeed, and who is ordered to pay the costs?"
JUDGMENT = Document("sample", "The appeal is dismissed. The appellant shall pay the costs.")
# These get their real prompt. The others would write at length if they got theirs.
READING_STAGES = ("trial", "extract")
BE_BRIEF = (
    "This only tests the connection. Give the shortest reply that fits the format: every required "
    "key, as few items in each list as it allows, and one word for each text."
)


@dataclass(frozen=True)
class Probe:
    stage: str
    # What the stage would really send.
    messages: Sequence[Message]
    reply_type: type[BaseModel]
    output_tokens: int

    @property
    def sent(self) -> Sequence[Message]:
        if self.stage in READING_STAGES:
            return self.messages
        return [{"role": "user", "content": BE_BRIEF}]


@dataclass(frozen=True)
class Plan:
    probes: list[Probe]
    # The schema that sets the size of the formats, in words.
    basis: str


def plan_probes(study: Study, backbone: str, client: Client, schema_file: str | None) -> Plan:
    """Raises PromptTooLong where a field leaves no room for a document."""
    settings, model = study.settings, _Recorder(client)
    cells = [Cell(name, backbone) for name in study.problem_paths if _loads(study, name)]
    generated = [cell for cell in cells if uses_generated_schema(study, cell, schema_file)]
    schemas = list(_schemas(study, cells or [Cell("", backbone)] * bool(schema_file), schema_file))
    prompts = study.prompts(cells[0].problem) if cells else Prompts.load(study.root / "prompts")
    if generated or not schemas:
        if settings.method.pdh and backbone == settings.interviewer_name:
            ask_clarifying_questions(model, prompts, REQUEST)
        # DGR's review has a format like CBR's, and its trial follows below.
        method = settings.method.model_copy(update={"cbr_rounds": (1, 1), "dgr_rounds": (0, 0)})
        design = design_schema(model, prompts, method, Exchange(request=REQUEST), _OneJudgment)
        if settings.method.uses_dgr and model.profile.shortlist:
            judge_candidates(model, prompts, design.brief, [JUDGMENT], 0, "shortlist")
        schemas = schemas or [(design.current, "a placeholder schema")]
    schema, source = max(schemas, key=lambda each: len(each[0].fields))
    extractor = Extractor(model, prompts)
    if error := extractor.read(JUDGMENT, schema).error:
        raise PromptTooLong(error)
    if settings.method.uses_dgr and (generated or not cells):
        extractor.trial(JUDGMENT, schema, REQUEST, [REQUEST])
    Screener(model, prompts, REQUEST, client.store.values).call(JUDGMENT).send(model, "screen")
    if backbone == settings.judge_name:
        judge = Judge(model, JudgePrompts.load(study.root / "prompts"), settings.evaluation)
        judge.against_schema(schema, [[REQUEST] * settings.evaluation.questions_per_call])
    if backbone == (settings.tuning.reflector or backbone):
        Reflector(model, prompts).rewrite(schema.fields[0], [], [])
    return Plan(model.largest(), f"the {len(schema.fields)} field(s) of {source}")


def _loads(study: Study, problem: str) -> bool:
    with suppress(InputError):
        return bool(study.problem(problem))
    return False


def _schemas(study: Study, cells: list[Cell], file: str | None) -> Iterator[tuple[Schema, str]]:
    for cell in cells:
        try:
            chosen = choose_schema(study, cell, file)
        except InputError:
            if not uses_generated_schema(study, cell, file):
                raise
        else:
            yield chosen.schema, chosen.source


class _Recorder(Rehearsal):
    def __init__(self, client: Client) -> None:
        super().__init__(client, REQUEST, set())
        self._asked: list[Probe] = []

    def ask(
        self,
        messages: Sequence[Message],
        reply_type: type[ReplyT],
        *,
        stage: str,
        output_tokens: int,
        sample: int = 0,
    ) -> ReplyT:
        self._asked.append(Probe(stage, messages, reply_type, output_tokens))
        return super().ask(messages, reply_type, stage=stage, output_tokens=output_tokens)

    def largest(self) -> list[Probe]:
        """For each stage, in order, the request with the largest format."""
        by_size = sorted(
            self._asked, key=lambda each: len(reply_format(each.reply_type).schema_json)
        )
        return list({probe.stage: probe for probe in (*self._asked, *by_size)}.values())


class _OneJudgment(Retriever):
    def search(self, query: str, top: int = 10, filters: Filters | None = None) -> list[Hit]:
        return [Hit(JUDGMENT, 1)]

    def documents(self, filters: Filters | None = None) -> Iterator[Document]:
        yield JUDGMENT
