"""Data-grounded refinement: try the schema on fresh documents, and mend what did not fit."""

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.extraction.values import Trial
from schematize_dagster.llm.model import Model
from schematize_dagster.method.design import Design, Round
from schematize_dagster.method.review import review
from schematize_dagster.method.sampling import SPARE_ROUNDS, Sample
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.parallel import map_in_threads
from schematize_dagster.prompts.library import Prompts

UNGROUNDED = (
    "Every document tried was off the topic, so the schema is not grounded in the corpus. "
    "Check that the corpus holds documents on this problem."
)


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
    if any(trial.relevant for trial in trials):
        return review(model, prompts, design, "dgr", method.max_fields, trials)
    number = len(design.rounds_of("dgr")) + 1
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
    if rounds and not any(round_.is_grounded for round_ in rounds):
        return design.warning(UNGROUNDED)
    if len(rounds) < method.dgr_rounds[0]:
        return design.warning(
            f"The search found only {len(sample.documents)} document(s), so DGR stopped after "
            f"{len(rounds)} of at least {method.dgr_rounds[0]} rounds."
        )
    return design


def _try_fresh_documents(
    model: Model, prompts: Prompts, method: MethodSettings, design: Design, sample: Sample
) -> list[Trial]:
    extractor, brief, wanted = Extractor(model, prompts), design.brief, method.documents_per_round

    def try_on(document: Document) -> Trial:
        return extractor.trial(document, design.current, brief.problem, brief.queries)

    allowed = (len(design.rounds_of("dgr")) + 1 + SPARE_ROUNDS) * wanted
    fresh = sample.documents[len(design.trials) : allowed]
    trials: list[Trial] = []
    while batch := fresh[len(trials) :][: wanted - sum(trial.relevant for trial in trials)]:
        trials += map_in_threads(try_on, batch, model.limits.concurrency)
    return trials
