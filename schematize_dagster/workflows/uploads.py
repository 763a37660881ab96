"""Files that arrive as bytes, under a name that the user's browser gave."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from schematize_dagster.errors import InputError
from schematize_dagster.evaluation.question_files import read_questions
from schematize_dagster.files.atomic import replacing
from schematize_dagster.records import digest
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.folder import Study
from schematize_dagster.study.names import check_name
from schematize_dagster.study.questions import expert_files

CODEBOOK_ENDINGS = (".xlsx", ".csv", ".yaml", ".yml", ".json")


def read_uploaded_codebook(name: str, content: bytes) -> Schema:
    with _on_disk(name, content) as path:
        if path.suffix not in CODEBOOK_ENDINGS:
            raise InputError(f"`{name}` is not read as a codebook. Save it as .xlsx or .csv.")
        return load_schema(path)


def add_expert(study: Study, problem: str, expert: str, name: str, content: bytes) -> int:
    """Keeps the file as that expert's, and counts its questions. It replaces nobody's."""
    try:
        expert = check_name("_".join(expert.split()))
    except ValueError as error:
        raise InputError(f"{error}.") from None
    with _on_disk(name, content) as path:
        if not (questions := read_questions(path)):
            raise InputError(f"`{name}` holds no question.")
    folder = study.root / "questions" / problem
    with FileLock(study.state_folder / "result-locks" / digest(problem, "questions")):
        if expert.casefold() in map(str.casefold, ["readme", *expert_files(folder)]):
            raise InputError(f"The name `{expert}` is taken. Give this expert another.")
        with replacing(folder / f"{expert}{path.suffix}") as partial:
            partial.write_bytes(content)
    return len(questions)


@contextmanager
def _on_disk(name: str, content: bytes) -> Iterator[Path]:
    """Of the name, only its ending reaches the disk. An error has the whole of it."""
    ending = re.search(r"\.[a-z]{1,8}$", name.lower())
    with TemporaryDirectory() as folder:
        path = Path(folder, f"upload{ending[0] if ending else ''}")
        path.write_bytes(content)
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), f"`{name}`")) from None
