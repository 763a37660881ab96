"""Data-grounded refinement: try the schema on fresh documents, and mend what did not fit."""

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.errors import Refused
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.extraction.values import Reading, Trial
from schematize_dagster.llm.model import Model
from schematize_dagster.method.design import Design, Round
from schematize_dagster.method.review import review
from schematize_dagster.method.sampling import Sample
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.parallel import map_in_threads
from schematize_dagster.prompts.library import Prompts

UNGROUNDED = (
    "Every document found was off the topic, so the schema is not grounded in the corpus. "
    "Check that the corpus holds documents on this problem."
)
REFUSED = "The provider refused to read it."


def wants_dgr_round(method: MethodSettings, design: Design, sample: Sample) -> bool:
    has_fresh_documents = len(design.trials) < len(sample.documents)
    return has_fresh_documents and design.wants_round("dgr", method.dgr_rounds)


def run_dgr_round(
    model: Model, prompts: Prompts, method: MethodSettings, design: Design, sample: Sample
) -> Design:
    """The design after its next round, or unchanged where the loop has stopped."""
    if not wants_dgr_round(method, design, sample):
        return design
    trials = _try_fresh_documents(model, prompts, method, design, sample)
    number = len(design.rounds_of("dgr")) + 1
    if any(trial.relevant for trial in trials):
        is_last = number == method.dgr_rounds[1]
        is_last |= len(design.trials) + len(trials) == len(sample.documents)
        try:
            return review(
                model, prompts, design, "dgr", method.max_fields, is_last=is_last, trials=trials
            )
        except Refused as refusal:
            # The review quotes these documents. The next round has others.
            trials = [
                _refused(trial.reading.document_id, refusal) if trial.relevant else trial
                for trial in trials
            ]
    return design.after(
        Round(stage="dgr", number=number, trials=tuple(trials), result=design.current)
    )


def finish_dgr(
    model: Model, prompts: Prompts, method: MethodSettings, design: Design, sample: Sample
) -> Design:
    """Runs the rounds that are left, and notes where the grounding fell short."""
    while wants_dgr_round(method, design, sample):
        design = run_dgr_round(model, prompts, method, design, sample)
    rounds = design.rounds_of("dgr")
    if refused := [t.reading.document_id for t in design.trials if t.reading.is_refused]:
        is_all = len(refused) == len(design.trials)
        design = design.warning(
            f"The provider refused to read {len(refused)} of the {len(design.trials)} document(s) "
            f"tried: {', '.join(refused)}. "
            + (
                "So the schema is not grounded in the corpus. Use another model."
                if is_all
                else "Others took their place, so the schema may miss what such cases hold."
            )
        )
        if is_all:
            return design
    if (rounds or sample.verdicts) and not any(round_.is_grounded for round_ in rounds):
        return design.warning(UNGROUNDED)
    if len(rounds) < method.dgr_rounds[0]:
        return design.warning(
            f"The search found only {len(sample.documents)} document(s)"
            f"{' on the topic' if sample.verdicts else ''}, so DGR stopped after "
            f"{len(rounds)} of at least {method.dgr_rounds[0]} rounds."
        )
    return design


def _try_fresh_documents(
    model: Model, prompts: Prompts, method: MethodSettings, design: Design, sample: Sample
) -> list[Trial]:
    extractor, brief, wanted = Extractor(model, prompts), design.brief, method.documents_per_round

    def try_on(document: Document) -> Trial:
        try:
            return extractor.trial(document, design.current, brief.problem, brief.queries)
        except Refused as refusal:
            return _refused(document.id, refusal)

    allowed = (len(design.rounds_of("dgr")) + 1 + sample.spare_rounds) * wanted
    look_for = next((each.look_for for each in reversed(design.rounds) if each.look_for), ())
    trials: list[Trial] = []
    while True:
        tried = [*design.trials, *trials]
        # A refused document uses up none of the spares.
        left = allowed - sum(not trial.reading.is_refused for trial in tried)
        count = max(0, min(left, wanted - sum(trial.relevant for trial in trials)))
        if not (batch := sample.choose(count, [t.reading.document_id for t in tried], look_for)):
            return trials
        trials += map_in_threads(try_on, batch, model.limits.concurrency)


def _refused(document_id: str, refusal: Refused) -> Trial:
    reading = Reading(document_id=document_id, values=(), error=str(refusal), is_refused=True)
    return Trial(reading=reading, relevant=False, relevance_reason=REFUSED)
