"""Putting a copy of a bundled study where the user wants it."""

import json
import re
import zipfile
from pathlib import Path

from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import write_text
from schematize_dagster.files.text import read_text
from schematize_dagster.files.yaml_records import parse_yaml
from schematize_dagster.llm.embedded.weights import anchored
from schematize_dagster.study.folder import SETTINGS_FILE
from schematize_dagster.study.settings import StudySettings

BUNDLED = Path(__file__).with_name("study")
# A finished study, as `schematize archive` wrote it.
RECORDED = Path(__file__).with_name("recorded.zip")
PROBLEM = "tenancy_deposits"
BACKBONE = "default"

_PROBLEM_FILE = Path("problems", f"{PROBLEM}.yaml")
_RECORDED_RESULTS = Path("results", PROBLEM, "recorded")
_MODEL_LINE = re.compile(r"(?<=^    model: ).*$", re.MULTILINE)


def set_up_demo(folder: Path, model: str | None = None) -> None:
    """Makes the demo in `folder`. One that is there is kept, with the user's changes."""
    settings_path = folder / SETTINGS_FILE
    if not (folder / _PROBLEM_FILE).exists() and _is_taken(folder):
        raise InputError(
            f"{folder} holds something other than the demo. Name a new folder: "
            "`schematize demo DIR`."
        )
    is_new = not settings_path.exists()
    settings = read_text(BUNDLED / SETTINGS_FILE if is_new else settings_path)
    if model:
        settings = _with_model(settings, anchored(model, Path.cwd()), settings_path)
    if is_new:
        _copy_inputs(folder)
    # The settings come last, so that a copy which was cut short is taken up again.
    if is_new or model:
        write_text(settings_path, settings)


def set_up_recorded(folder: Path) -> None:
    """Makes the finished study in `folder`. One that is there is kept, with the user's changes."""
    if (folder / SETTINGS_FILE).exists() and (folder / _RECORDED_RESULTS).exists():
        return
    if not (folder / _RECORDED_RESULTS).exists() and _is_taken(folder):
        raise InputError(
            f"{folder} holds something other than the recorded demo. Name a new folder: "
            "`schematize demo --recorded DIR`."
        )
    with zipfile.ZipFile(RECORDED) as archive:
        # The results mark the folder as the demo's, and the settings as whole.
        (folder / _RECORDED_RESULTS).mkdir(parents=True, exist_ok=True)
        archive.extractall(folder, sorted(archive.namelist(), key=SETTINGS_FILE.__eq__))


def _is_taken(folder: Path) -> bool:
    return folder.is_file() or any(path.is_file() for path in folder.rglob("[!.]*"))


def _copy_inputs(folder: Path) -> None:
    bundled = sorted(path.relative_to(BUNDLED) for path in BUNDLED.rglob("*") if path.is_file())
    # The problem comes first, since it marks the folder as the demo's.
    for path in (_PROBLEM_FILE, *bundled):
        if path.name != SETTINGS_FILE and not (folder / path).exists():
            write_text(folder / path, read_text(BUNDLED / path))


def _with_model(settings: str, model: str, path: Path) -> str:
    """Changes the one line, so that comments stay."""
    changed = _MODEL_LINE.sub(lambda _: json.dumps(model, ensure_ascii=False), settings, count=1)
    backbone = parse_yaml(changed, StudySettings, source=str(path)).backbones.get(BACKBONE)
    if backbone is None or backbone.model != model:
        raise InputError(f"{path} has been rearranged. Set the model there, not with --model.")
    return changed
