"""A study folder: where its files are, and what they say."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TypeVar

from schematize_dagster.corpus.opening import corpus_fingerprint
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.corpus.sources import file_paths, locate, reader_version
from schematize_dagster.errors import InputError, WaitingForAnswers
from schematize_dagster.evaluation.coverage import QuestionsByExpert
from schematize_dagster.files.atomic import write_text
from schematize_dagster.files.yaml_records import read_yaml, unknown_name
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.method.pdh import Exchange
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.method.variants import FULL, VARIANT_SETS
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.records import digest
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.names import check_name
from schematize_dagster.study.problems import Problem, ProblemSpec
from schematize_dagster.study.questions import read_expert_questions
from schematize_dagster.study.settings import StudySettings

EntryT = TypeVar("EntryT")

SETTINGS_FILE = "schematize.yaml"
STUDY_VARIABLE = "SCHEMATIZE_STUDY"


class Study:
    """Reads each input once, so that a run sees one state of it. Make a new one to see changes."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().resolve()
        self._problems: dict[str, Problem] = {}
        self._prompts: dict[str, Prompts] = {}
        self._questions: dict[str, QuestionsByExpert] = {}
        self._reader_versions: dict[str | None, int | None] = {}
        self._corpus_fingerprints: dict[str, str] = {}
        self._listings: dict[str | None, dict[str, str]] = {}

    @cached_property
    def settings(self) -> StudySettings:
        path = self.root / SETTINGS_FILE
        if not path.is_file():
            raise InputError(
                f"{self.root} is not a study: it has no {SETTINGS_FILE}. "
                "Name one with --study, or make one with `schematize init DIR`."
            )
        return read_yaml(path, StudySettings)

    @property
    def state_folder(self) -> Path:
        """The call cache, the indexes and Dagster's instance."""
        return self.root / ".schematize"

    def results_folder(self, owner: Owner | None) -> Path:
        """Where the results of a cell go, or those of a problem, or of the whole study."""
        return self.root / "results" / str(owner or "")

    def revisions_path(self, owner: Owner) -> Path:
        """A cell's are of its generated schema, and a problem's of its codebook."""
        return self.root / "revisions" / f"{owner}.yaml"

    def codebook_path(self, problem: str) -> Path:
        return self.root / "codebooks" / f"{problem}.yaml"

    @property
    def problem_paths(self) -> dict[str, Path]:
        return self._problem_files[0]

    @property
    def misnamed_problems(self) -> list[InputError]:
        """Files in `problems/` that are left out for their names. They stop no other problem."""
        return self._problem_files[1]

    @cached_property
    def _problem_files(self) -> tuple[dict[str, Path], list[InputError]]:
        paths: dict[str, Path] = {}
        faults = []
        for path in sorted((self.root / "problems").glob("[!.~]*")):
            if path.suffix.lower() not in (".yaml", ".yml"):
                continue
            try:
                if (other := paths.setdefault(check_name(path.stem), path)) != path:
                    raise ValueError(f"{other.name} names the same problem")
            except ValueError as error:
                faults.append(InputError(f"{path}: {error}. Rename the file."))
        return paths, faults

    def problem(self, name: str) -> Problem:
        if name not in self._problems:
            self._problems[name] = read_yaml(_look_up("problem", name, self.problem_paths), Problem)
        return self._problems[name]

    def exchange(self, cell: Cell) -> Exchange:
        """What the cell knows of its problem: the request, and the answers where `pdh` is on."""
        problem = self.problem(cell.problem)
        if not self.method(cell).pdh:
            return Exchange(request=problem.request_text)
        if problem.exchange is None:
            raise WaitingForAnswers(
                f"The problem `{cell.problem}` is waiting for answers to its clarifying questions. "
                "Give them with `schematize run` at a terminal, or the UI's `answer_questions` job."
            )
        return problem.exchange

    def prompts(self, problem_name: str) -> Prompts:
        if problem_name not in self._prompts:
            problem = self.problem(problem_name)
            self._prompts[problem_name] = Prompts.load(
                self.root / "prompts", problem.domain, self.language(problem_name)
            )
        return self._prompts[problem_name]

    def language(self, problem_name: str) -> str | None:
        """Kept once it is detected, since loading the detector is a third of a quick command."""
        problem = self.problem(problem_name)
        kept = self.state_folder / "languages" / digest(problem.request_text)
        if not problem.language and kept.is_file():
            return kept.read_text("utf-8") or None
        with suppress(OSError):
            if not problem.language:
                write_text(kept, problem.prompt_language or "")
        return problem.prompt_language

    def spec(self, name: str) -> ProblemSpec:
        problem = self.problem(name)
        return ProblemSpec(
            request=problem.request_text, language=self.language(name), domain=problem.domain
        )

    def questions(self, problem: str) -> QuestionsByExpert:
        if problem not in self._questions:
            self._questions[problem] = read_expert_questions(self.root, problem)
        return self._questions[problem]

    def backbone(self, name: str) -> BackboneSettings:
        settings = _look_up("backbone", name, self.settings.backbones)
        if not settings.is_embedded:
            return settings
        from schematize_dagster.llm.embedded.weights import anchored

        return settings.model_copy(update={"model": anchored(settings.model, self.root)})

    def method(self, cell: Cell) -> MethodSettings:
        if cell.variant is None:
            return self.settings.method
        overrides = _look_up("variant", cell.variant, self.settings.all_variants)
        return self.settings.method.model_copy(update=overrides)

    def corpus(self, name: str | None = None) -> CorpusSettings:
        """The named corpus; without a name, `default` or else the first."""
        corpora = self.settings.corpora
        if not corpora:
            raise InputError(
                f"The study has no corpus. In {SETTINGS_FILE}, add "
                "`corpora: {default: {path: judgments/}}`."
            )
        if name is None:
            return corpora.get("default") or next(iter(corpora.values()))
        return _look_up("corpus", name, corpora)

    def corpus_fingerprint(self, name: str | None = None) -> str:
        key = name or ""
        if key not in self._corpus_fingerprints:
            self._corpus_fingerprints[key] = corpus_fingerprint(
                self.corpus(name), self.root, self.corpus_files(name)
            )
        return self._corpus_fingerprints[key]

    def reader_version(self, name: str | None = None) -> int | None:
        """None where every release reads the same text from the corpus's files."""
        if name not in self._reader_versions:
            path, listed = self.corpus(name).path, self.corpus_files(name)
            version = reader_version(locate(path, self.root), listed) if path else None
            self._reader_versions[name] = version
        return self._reader_versions[name]

    def corpus_files(self, name: str | None) -> dict[str, str]:
        """The path of each, by its id."""
        if name not in self._listings:
            path = self.corpus(name).path
            self._listings[name] = file_paths(locate(path, self.root)) if path else {}
        return self._listings[name]

    def cells(
        self,
        problems: Sequence[str] = (),
        backbones: Sequence[str] = (),
        variants: Sequence[str] = (),
    ) -> list[Cell]:
        """The chosen cells; by default every problem on every backbone, in the full method."""
        backbone_names = _chosen("backbone", backbones, self.settings.backbones)
        problem_names = _chosen("problem", problems, self.problem_paths)
        combinations = product(problem_names, backbone_names, self._variant_names(variants))
        return [Cell(*keys) for keys in combinations]

    def with_started_variants(self, cells: Iterable[Cell]) -> list[Cell]:
        """Each of these full-method cells, followed by those of its variants that have results."""
        known, found = self.settings.all_variants, []
        for cell in cells:
            folders = self.results_folder(cell.problem).glob(f"{cell.backbone}--*")
            started = (Cell.from_keys(cell.problem, folder.name) for folder in sorted(folders))
            found += [cell, *(variant for variant in started if variant.variant in known)]
        return found

    def _variant_names(self, chosen: Sequence[str]) -> list[str | None]:
        valid = [FULL, *VARIANT_SETS, *self.settings.all_variants]
        names = (
            name
            for choice in _chosen("variant", chosen or [FULL], valid)
            for name in VARIANT_SETS.get(choice, [choice])
        )
        return [None if name == FULL else name for name in dict.fromkeys(names)]


def _look_up(kind: str, name: str, entries: Mapping[str, EntryT]) -> EntryT:
    return entries[_chosen(kind, [name], entries)[0]]


def _chosen(kind: str, names: Sequence[str], valid: Iterable[str]) -> list[str]:
    known = list(valid)
    for name in names:
        if name not in known:
            raise InputError(unknown_name(kind, name, known))
    return list(dict.fromkeys(names)) or known
