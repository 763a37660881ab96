"""The files of a study that its results are made from."""

from collections.abc import Iterator
from pathlib import Path

from schematize_dagster.coding.corrections.sightings import sightings_path
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import gold_files
from schematize_dagster.study.questions import expert_files
from schematize_dagster.study.samples import sample_path

_BY_PATTERN = (
    "prompts/[!.]*.y*ml",
    "tuned/*/[!.]*.json",
    "results/prompts/[!.]*.json",
    ".schematize/languages/[!.]*",
)


def input_files(study: Study) -> Iterator[Path]:
    """All but the settings, the corpus and the user's own schemas."""
    for pattern in _BY_PATTERN:
        yield from study.root.glob(pattern)
    for name, path in study.problem_paths.items():
        corrections = Corrections(study, name).path
        yield from (path, study.codebook_path(name), study.revisions_path(name))
        yield from (sample_path(study, name), corrections, sightings_path(corrections))
        yield from gold_files(study, name)
        yield from expert_files(study.root / "questions" / name).values()
        yield from (study.root / "revisions" / name).glob("[!.]*.yaml")
