"""Reading results, and the one rule that says whether a result is fresh."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import write_json
from schematize_dagster.records import FormatOne, digest
from schematize_dagster.results.chosen_schema import choose_schema, uses_generated_schema
from schematize_dagster.results.inputs import NO_OCR
from schematize_dagster.results.kinds import Kind, kind_of
from schematize_dagster.results.replacing import Replacement
from schematize_dagster.results.stamps import Options, Stamp, Standing
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study

ValueT = TypeVar("ValueT")
# What a report shows, beside the experts' agreement.
IN_THE_REPORT = (
    "revised_schema",
    "coverage_scores",
    "pilot_table",
    "extraction_table",
    "extraction_accuracy",
    "tuned_schema",
)
# It shows these too. They count only once they are there, so an earlier release's report is fresh.
ADDED_TO_THE_REPORT = ("review_list", "findings", "methods", "schema_fit")
# Stands for the inputs of a result that has lost its stamp, or that is older than stamps.
UNRECORDED = "its inputs"


class Step(BaseModel, Generic[ValueT]):
    format: FormatOne = 1
    fingerprint: str | None = None
    value: ValueT


class NewerFormat(InputError):
    """A later release wrote the file, so it must be neither read nor replaced."""


class Results:
    """Judges each result once. Make a new one to see changes. The owner None is the study."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._standings: dict[tuple[Owner | None, str], Standing] = {}

    def path(self, owner: Owner | None, name: str) -> Path:
        return self.study.results_folder(owner) / kind_of(name).file

    def stamp_path(self, owner: Owner | None, name: str) -> Path:
        return self.study.results_folder(owner) / "stamps" / f"{name}.json"

    def replacement(self, owner: Owner | None, name: str) -> Replacement:
        lock = self.study.state_folder / "result-locks" / digest(str(owner), name)
        return Replacement(self.study.results_folder(owner), name, lock)

    def find(self, owner: Owner | None, name: str, value_type: type[ValueT]) -> ValueT | None:
        """The stored value, fresh or not. A damaged one counts as missing: it can be rebuilt."""
        self.replacement(owner, name).settle()
        if not kind_of(name).is_step:
            return read_result(self.path(owner, name), value_type)
        step = read_result(self.path(owner, name), Step[value_type])  # type: ignore[valid-type]
        return step.value if step else None

    def load(self, owner: Owner, name: str, value_type: type[ValueT]) -> ValueT:
        """The stored value, fresh or not."""
        if (value := self.find(owner, name, value_type)) is None:
            kind = kind_of(name)
            raise InputError(f"There is no {kind.title} yet. Run `schematize {kind.command}`.")
        return value

    def if_fresh(self, owner: Owner, name: str, value_type: type[ValueT]) -> ValueT | None:
        return self.find(owner, name, value_type) if self.is_fresh(owner, name) else None

    def require_fresh(self, owner: Owner | None, name: str) -> None:
        standing, title = self.standing(owner, name), kind_of(name).title
        if standing.fault:
            raise standing.fault
        if not standing.is_fresh:
            missing = f"There is no {title} yet. {standing.cure}"
            raise InputError(standing.remark(title) or missing)

    def current_file(self, owner: Owner | None, name: str, file: str) -> Path:
        """One of the result's files, to hand out. Raises unless it is up to date and as written."""
        if (standing := self.standing(owner, name)).state != "unfinished":
            self.require_fresh(owner, name)
        written = standing.stamp.files if standing.stamp else {}
        if file not in written:
            raise InputError(f"The {kind_of(name).title} has no such file.")
        path = self.study.results_folder(owner) / file
        if not path.is_file() or file_hash(path) != written[file]:
            raise InputError(f"`{file}` has been changed or removed since it was written.")
        return path

    def is_fresh(self, owner: Owner | None, name: str) -> bool:
        return self.standing(owner, name).is_fresh

    def standing(self, owner: Owner | None, name: str) -> Standing:
        """Whether the result is fresh and, if not, why. A faulty input makes it stale."""
        if (owner, name) not in self._standings:
            kind = kind_of(name)
            try:
                found = self._judge(owner, name, kind)
            except InputError as fault:
                found = Standing("stale", str(fault), (kind.command,), fault=fault)
            self._standings[owner, name] = found
        return self._standings[owner, name]

    def of_cell(self, cell: Cell) -> dict[str, Standing]:
        """What its report shows. A generated schema that the problem's own has replaced is not."""
        standings = {name: self.standing(cell, name) for name in IN_THE_REPORT}
        with suppress(InputError):
            if not uses_generated_schema(self.study, cell):
                standings["revised_schema"] = Standing("missing")
        return standings

    def inputs(self, owner: Owner | None, name: str, options: Options) -> dict[str, str]:
        """A hash of each of the result's inputs, as they are now."""
        kind = kind_of(name)
        if kind.inputs is None:
            return {"the results that it shows": digest(self._shown(owner))}
        given = kind.inputs(self.study, owner, options)
        for earlier in kind.made_from:
            stamp = self.standing(owner, earlier).stamp
            given[f"the {kind_of(earlier).title}"] = stamp and stamp.version
        return {key: digest(value) for key, value in given.items() if value is not None}

    def stamp(self, owner: Owner | None, name: str) -> Stamp | None:
        """Raises NewerFormat, where the stamp or the result has one."""
        self.replacement(owner, name).settle()
        kind, path = kind_of(name), self.path(owner, name)
        stamp = read_result(self.stamp_path(owner, name), Stamp)
        if not path.is_file() or (stamp and stamp.files.get(kind.file) == file_hash(path)):
            return stamp
        if kind.value_type and owner and self.find(owner, name, kind.value_type) is None:
            return stamp and stamp.model_copy(update={"version": ""})
        if stamp:
            return stamp.model_copy(update={"inputs": {f"its file {path.name}": ""}})
        from schematize_dagster.results.upgrade import stamp_unstamped

        stamp, is_settled = stamp_unstamped(self, owner, name)
        # A study that can't be written to can still be read.
        with suppress(OSError):
            if is_settled:
                write_json(self.stamp_path(owner, name), stamp)
        return stamp

    def _judge(self, owner: Owner | None, name: str, kind: Kind) -> Standing:
        stamp, folder = self.stamp(owner, name), self.study.results_folder(owner)
        is_there = all((folder / file).is_file() for file in (kind.file, *kind.needs))
        if not (stamp and stamp.version and is_there):
            return Standing("missing", f"There is no {kind.title}.", (kind.command,))
        command = f"{kind.command} {stamp.flags}".rstrip()
        earlier = [self.standing(owner, other) for other in self._stands_on(owner, kind, stamp)]
        if flaw := next((s for s in earlier if s.state in ("missing", "stale")), None):
            # An accuracy is renewed by its table's command, whatever flags that has.
            is_covered = flaw.commands[-1].startswith(kind.command)
            commands = flaw.commands if is_covered else (*flaw.commands, command)
            return Standing("stale", flaw.cause, commands, stamp, flaw.fault)
        if cause := _damage(folder, kind, stamp):
            return Standing("stale", cause, (command,), stamp)
        if changed := self._changed(owner, name, stamp):
            cause = f"There has been a change in {' and in '.join(changed)}."
            return Standing("stale", cause, (command,), stamp, changed=tuple(changed))
        if short := next((s for s in earlier if s.state == "unfinished"), None):
            return Standing("unfinished", "Its table is not whole.", short.commands, stamp)
        if stamp.unfinished:
            return Standing("unfinished", stamp.unfinished, (command,), stamp)
        return Standing("fresh", stamp=stamp)

    def _stands_on(self, owner: Owner | None, kind: Kind, stamp: Stamp) -> tuple[str, ...]:
        if kind.uses_schema and isinstance(owner, Cell):
            is_generated = uses_generated_schema(
                self.study, owner, stamp.options.get("schema_file")
            )
            return ("revised_schema",) if is_generated else ()
        return kind.made_from

    def _changed(self, owner: Owner | None, name: str, stamp: Stamp) -> list[str]:
        now = self.inputs(owner, name, stamp.options)
        if NO_OCR not in stamp.inputs:
            now.pop(NO_OCR, None)
        # What is unrecorded, or changed by hand, says nothing about the other inputs.
        return [key for key, value in stamp.inputs.items() if not value] or [
            key
            for key in dict.fromkeys([*now, *stamp.inputs])
            if now.get(key) != stamp.inputs.get(key) and now.get(key, "") != stamp.also.get(key)
        ]

    def _shown(self, owner: Owner | None) -> Any:
        study = self.study
        if isinstance(owner, Cell):
            shown = [(owner.problem, "expert_agreement"), *((owner, n) for n in IN_THE_REPORT)]
            added: list[tuple[Owner, str]] = [(owner, name) for name in ADDED_TO_THE_REPORT]
            added.append((owner.problem, "reliability"))
            shown += [result for result in added if self.standing(*result).state != "missing"]
            with suppress(InputError):
                return self._as_shown(shown), choose_schema(study, owner).schema
            return self._as_shown(shown)
        problems = [p for p in study.problem_paths if (study.root / "questions" / p).is_dir()]
        cells = study.with_started_variants(study.cells(problems)) if problems else []
        scores = [(cell, name) for cell in cells for name in ("final_schema", "coverage_scores")]
        return self._as_shown([*((name, "expert_agreement") for name in problems), *scores])

    def _as_shown(self, results: list[Any]) -> Any:
        standings = ((owner, self.standing(owner, name)) for owner, name in results)
        shown = [(str(o), s.state, s.remark(""), s.stamp and s.stamp.version) for o, s in standings]
        return [*shown, notice] if (notice := self.study.settings.notice) else shown


def read_result(path: Path, value_type: type[ValueT]) -> ValueT | None:
    try:
        return TypeAdapter(value_type).validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        if newer := [entry for entry in error.errors() if entry["loc"] == ("format",)]:
            reason = newer[0]["msg"].removeprefix("Value error, ")
            raise NewerFormat(f"{path}: {reason}.") from None
        return None


def file_hash(path: Path) -> str:
    if path.suffix in (".json", ".html", ".txt", ".md", ".py"):
        # Git may change line ends, and that is no edit.
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damage(folder: Path, kind: Kind, stamp: Stamp) -> str | None:
    """A schema file may be edited by hand, as long as it stays a schema."""
    for file in kind.needs:
        if file.endswith("schema.json") and stamp.files.get(file) != file_hash(folder / file):
            try:
                load_schema(folder / file)
            except InputError:
                return f"{file} is damaged."
    return None
