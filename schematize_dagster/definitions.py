"""What Dagster loads: the study that SCHEMATIZE_STUDY names, or else the working folder."""

import importlib
import os
import pkgutil
import warnings

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition

from schematize_dagster import assets, automation
from schematize_dagster.assets.grounding import grounding_assets
from schematize_dagster.errors import InputError
from schematize_dagster.resources.io_manager import StudyIOManager
from schematize_dagster.resources.llm import LLMResource
from schematize_dagster.resources.retriever import RetrieverResource
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.study.folder import STUDY_VARIABLE, Study

MIN_DGR_ASSETS = 4


def build_definitions(study: Study) -> dg.Definitions:
    # Data versions and partitioned checks would otherwise warn at every step.
    warnings.filterwarnings("ignore", category=dg.BetaWarning)
    warnings.filterwarnings("ignore", category=dg.PreviewWarning)
    root = str(study.root)
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.iter_modules(automation.__path__, f"{automation.__name__}.")
    ]
    members = list({id(m): m for module in modules for m in vars(module).values()}.values())
    job_types = (dg.JobDefinition, UnresolvedAssetJobDefinition)
    makers = [module.build_schedule for module in modules if hasattr(module, "build_schedule")]
    return dg.Definitions(
        assets=[*dg.load_assets_from_package_module(assets), *grounding_assets(_dgr_assets(study))],
        asset_checks=dg.load_asset_checks_from_package_module(assets),
        jobs=[member for member in members if isinstance(member, job_types)],
        sensors=[member for member in members if isinstance(member, dg.SensorDefinition)],
        schedules=[make(study) for make in makers],
        resources={
            "study": StudyResource(study=root),
            "llm": LLMResource(study=root),
            "retriever": RetrieverResource(study=root),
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
    return build_definitions(Study(os.environ.get(STUDY_VARIABLE, ".")))
