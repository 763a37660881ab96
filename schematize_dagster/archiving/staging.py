"""Copying a study into a folder from which it can travel, with its results as fresh as they are."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from schematize_dagster.archiving import manifest as layout
from schematize_dagster.archiving.belongings import StoredResult
from schematize_dagster.archiving.confining import is_own_path
from schematize_dagster.archiving.privacy import Scrubber
from schematize_dagster.corpus.frozen import SUFFIX
from schematize_dagster.corpus.sources import locate
from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import write_json, write_text
from schematize_dagster.files.yaml_records import write_yaml
from schematize_dagster.llm.moving import copy_calls
from schematize_dagster.llm.store import CallStore
from schematize_dagster.prompts.library import FIRST_RELEASE
from schematize_dagster.records import digest
from schematize_dagster.results.chosen_schema import schema_source
from schematize_dagster.results.kinds import kind_of
from schematize_dagster.results.stamps import Stamp
from schematize_dagster.results.store import Results, file_hash, read_result
from schematize_dagster.settings import PROMPTS_PATH, cache_folder
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.editing import LOCK_FILE, save_schema_file
from schematize_dagster.study.folder import SETTINGS_FILE, Study
from schematize_dagster.study.input_files import input_files
from schematize_dagster.study.services import call_store

_RESERVED = {
    layout.CORPUS_FOLDER, layout.ORIGINALS_FOLDER, layout.REPLIES_FOLDER, layout.MANIFEST_FILE,
}  # fmt: skip


class Stage:
    def __init__(self, study: Study, root: Path, results: Sequence[StoredResult]) -> None:
        self.study, self.root, self.results = study, root, results
        sources = {r.stamp.options.get("schema_file") for r in results} | {
            schema_source(study, Cell(name, ""))
            for name in study.problem_paths
            if study.problem(name).schema_file
        }
        # From each own schema's path, as results record it, to its place in the archive.
        self._schemas = {source: _place_of(source) for source in sources if source}
        settings = study.settings
        variables = [b.api_key_env for b in settings.backbones.values()]
        variables += [corpus.api_key_env for corpus in settings.corpora.values()]
        self.scrubber = Scrubber(self._places(), variables)

    def copy_inputs(self) -> None:
        study = self.study
        self.write_settings(is_final=False)
        write_text(self.root / ".schematize" / ".gitignore", "*\n")
        for path in filter(Path.is_file, input_files(study)):
            self.scrubber.copy(path, self.root / path.relative_to(study.root))
        for source, place in self._schemas.items():
            if (study.root / source).is_file():
                self.scrubber.copy(study.root / source, self.root / place)
        for name, path in study.problem_paths.items():
            if own := study.problem(name).schema_file:
                place = self._schemas[schema_source(study, Cell(name, ""))]
                if own != place:
                    save_schema_file(self.root / "problems" / path.name, place)
        (self.root / LOCK_FILE).unlink(missing_ok=True)

    def copy_results(self) -> None:
        for result in self.results:
            for name in result.files:
                if (self.study.root / name).is_file():
                    self.scrubber.copy(self.study.root / name, self.root / name)
            stamp = self.scrubber.clean(result.stamp.model_dump(mode="json"))
            write_json(Results(Study(self.root)).stamp_path(result.owner, result.name), stamp)
            if any(FIRST_RELEASE in used for used in result.stamp.prompts.values()):
                (prompts := self.root / "results" / "prompts").mkdir(exist_ok=True)
                shutil.copyfile(
                    PROMPTS_PATH / "first_release.json", prompts / f"{FIRST_RELEASE}.json"
                )

    def copy_calls(self) -> None:
        """Row by row into a new file, which so has no trace of what was deleted."""
        with closing(CallStore.in_folder(self.root / ".schematize")) as target:
            copy_calls(call_store(self.study), target, self.scrubber.clean)

    def restamp(self) -> None:
        """The corpus and the schemas have moved, and files were cleaned. That outdates nothing."""
        staged = Study(self.root)
        # One result's inputs may hold another's state.
        while sum(_restamp(Results(staged), result) for result in self.results):
            pass

    def require_private(self, names: Sequence[str]) -> None:
        for name in names:
            if self.scrubber.is_in(self.root / name):
                raise InputError(
                    f"No archive was made, since its {name} would hold one of your keys or a path "
                    "of this machine. Take that out of the study's file or document."
                )

    def write_settings(self, *, is_final: bool) -> None:
        """Anew, since a comment may hold anything. Until the end, weights stay where they are."""
        settings = self.study.settings
        given = settings.model_dump(mode="json", exclude_unset=True, exclude={"cluster"})
        for name in settings.backbones:
            if weights := self._weights_file(name):
                place = f"./models/{weights.name}" if is_final else weights
                given["backbones"][name]["model"] = f"embedded/{place}"
        searching = {"language", "hybrid", "embedding_model"}
        given["corpora"] = {
            name: {"path": f"{layout.CORPUS_FOLDER}/{name}{SUFFIX}"}
            | corpus.model_dump(include=searching, exclude_defaults=True)
            for name, corpus in settings.corpora.items()
        }
        write_yaml(self.root / SETTINGS_FILE, given)

    def _weights_file(self, backbone: str) -> Path | None:
        settings = self.study.backbone(backbone)
        path = Path(settings.model.removeprefix("embedded/"))
        return path if settings.is_embedded and path.is_absolute() else None

    def _places(self) -> dict[str, str]:
        study = self.study
        paths = {Path.home(): "$HOME", cache_folder(): "$CACHE", self.root: "$STUDY"}
        for corpus in study.settings.corpora.values():
            if corpus.path and not is_own_path(corpus.path.removeprefix("./").rstrip("/")):
                located = locate(corpus.path, study.root)
                paths |= dict.fromkeys([located, located.resolve()], f"$CORPUS/{located.name}")
        for weights in filter(None, map(self._weights_file, study.settings.backbones)):
            paths[weights] = weights.name
        paths[study.root] = "$STUDY"
        moved = {source: place for source, place in self._schemas.items() if source != place}
        # A folder at the top, such as /root, tells nothing, and a document may well name it.
        return {
            str(path): instead for path, instead in paths.items() if len(path.parts) > 2
        } | moved


def _place_of(source: str) -> str:
    if is_own_path(source) and source.partition("/")[0] not in _RESERVED:
        return source
    return f"schemas/{digest(source)[:8]}-{Path(source).name.lstrip('.')}"


def _restamp(results: Results, result: StoredResult) -> bool:
    owner, name = result.owner, result.name
    path, folder = results.stamp_path(owner, name), results.study.results_folder(owner)
    if not (stamp := read_result(path, Stamp)):
        return False
    inputs = stamp.inputs
    files = {file: file_hash(folder / file) for file in stamp.files if (folder / file).is_file()}
    if result.standing.state in ("fresh", "unfinished") and kind_of(name).inputs:
        inputs = results.inputs(owner, name, stamp.options)
    write_json(path, renewed := stamp.model_copy(update={"files": files, "inputs": inputs}))
    return renewed != stamp
