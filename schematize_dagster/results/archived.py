"""The study's own archive as a result, which any change in what it holds outdates."""

from pathlib import Path

from schematize_dagster.records import FormatOne, Record
from schematize_dagster.results.inputs import Inputs, content_of
from schematize_dagster.results.stamps import Options
from schematize_dagster.study.cells import Owner
from schematize_dagster.study.folder import SETTINGS_FILE, Study
from schematize_dagster.study.input_files import input_files

ARCHIVE, ZIP_FILE = "archive", "archive.zip"


class ArchiveSummary(Record):
    """Beside the zip file, which is too large to read whenever its standing is asked."""

    format: FormatOne = 1
    has_text: bool
    notes: tuple[str, ...] = ()


def of_archive(study: Study, _: None, __: Options) -> Inputs:
    # The store takes its kinds' inputs from here.
    from schematize_dagster.results.kinds import KINDS
    from schematize_dagster.results.store import Results

    results = Results(study)
    owners: list[Owner] = [*study.problem_paths, *study.with_started_variants(study.cells())]
    # A page follows the results that it shows.
    standings = {
        f"{owner} {name}": results.standing(owner, name)
        for owner in owners
        for name, kind in KINDS.items()
        if kind.inputs and results.path(owner, name).is_file()
    }
    held = {key: (s.state, s.stamp and s.stamp.version) for key, s in standings.items()}
    named = [path.relative_to(study.root) for path in input_files(study)]
    # Those that the product keeps for itself come and go with the results.
    files = [name for name in named if name.parts[0] not in ("results", study.state_folder.name)]
    schemas = (study.problem(name).schema_file for name in study.problem_paths)
    return {
        **{f"`{f.as_posix()}`": content_of(study.root / f) for f in (Path(SETTINGS_FILE), *files)},
        "a schema of your own": [content_of(study.root / own) for own in schemas if own] or None,
        "the results that it holds": held,
    }
