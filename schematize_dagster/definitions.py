"""What Dagster loads: the study that SCHEMATIZE_STUDY names, or else the working folder."""

import os
import warnings

import dagster as dg

from schematize_dagster.assets import (
    checks,
    evaluation,
    extraction,
    findings,
    fit,
    problem,
    reliability,
    review,
    revisions,
    schema,
    tuning,
)
from schematize_dagster.assets.freshness import up_to_date
from schematize_dagster.automation import archiving, launchpad_jobs, sampling, trying
from schematize_dagster.automation.collecting import collect_batches
from schematize_dagster.automation.going_on import go_on
from schematize_dagster.automation.schedule import build_schedule
from schematize_dagster.automation.watching import watch_folder
from schematize_dagster.errors import InputError
from schematize_dagster.resources.io_manager import StudyIOManager
from schematize_dagster.resources.llm import LLMResource
from schematize_dagster.resources.retriever import RetrieverResource
from schematize_dagster.resources.served import served_study
from schematize_dagster.resources.sources import SOURCES
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.study.folder import STUDY_VARIABLE, Study

MIN_DGR_ASSETS = 4


def build_definitions(study: Study, root: str | None = None) -> dg.Definitions:
    """`root` is how the resources' configuration names the study; by default, its path."""
    # Data versions and partitioned checks would otherwise warn at every step.
    warnings.filterwarnings("ignore", category=dg.BetaWarning)
    warnings.filterwarnings("ignore", category=dg.PreviewWarning)
    root = str(study.root) if root is None else root
    llm, retriever = LLMResource(study=root), RetrieverResource(study=root)
    areas = [
        problem,
        schema,
        revisions,
        fit,
        evaluation,
        extraction,
        reliability,
        review,
        tuning,
        findings,
    ]
    return dg.Definitions(
        assets=[
            *dg.load_assets_from_modules(areas),
            *schema.grounding_assets(_dgr_assets(study)),
            *SOURCES,
        ],
        asset_checks=[checks.schema_checks, up_to_date],
        jobs=[
            launchpad_jobs.add_problem,
            launchpad_jobs.answer_questions,
            launchpad_jobs.fill_cells,
            launchpad_jobs.fix_codebook,
            trying.check,
            trying.read_corpus,
            sampling.draw_sample,
            archiving.archive,
            problem.clarify,
            schema.generate,
            revisions.revise,
            fit.measure_fit,
            evaluation.compare_experts,
            evaluation.evaluate,
            evaluation.build_leaderboard,
            extraction.pilot,
            extraction.extract,
            extraction.cancel_batch,
            extraction.apply_corrections,
            extraction.score_table,
            extraction.extract_shard,
            review.review,
            reliability.measure_reliability,
            findings.propose_analyses,
            launchpad_jobs.accept_analyses,
            findings.analyze,
            findings.write_methods,
            tuning.tune,
            tuning.adopt_tuning,
        ],
        sensors=[watch_folder, go_on, collect_batches],
        schedules=[build_schedule(study)],
        resources={
            "study": StudyResource(study=root),
            "llm": llm,
            "retriever": retriever,
            "work": WorkResource(llm=llm, retriever=retriever),
            "io_manager": StudyIOManager(study=root),
        },
        executor=dg.in_process_executor,
    )


def _dgr_assets(study: Study) -> int:
    try:
        methods = [study.settings.method, *study.settings.variants.values()]
    except InputError:
        # The UI should still open; each run will name the fault in the settings.
        return MIN_DGR_ASSETS
    return max(MIN_DGR_ASSETS, *(method.dgr_rounds[1] for method in methods))


@dg.definitions
def defs() -> dg.Definitions:
    study = served_study()
    os.environ[STUDY_VARIABLE] = str(study.root)
    # A browser keeps the Launchpad's text: a path in it would outlive this study on this port.
    return build_definitions(study, dg.EnvVar(STUDY_VARIABLE))
