"""Downloading a model's files from the Hugging Face hub."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import huggingface_hub.constants
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from tqdm import tqdm

from schematize_dagster.errors import InputError, SchematizeError
from schematize_dagster.llm.embedded.reporting import in_fifths
from schematize_dagster.progress import Progress

LISTING_TIMEOUT_S = 30
SMALLEST_WORTH_REPORTING = 20_000_000
REFUSALS = (401, 403, 404)


class DownloadFailed(SchematizeError):
    """The hub could not be reached, or broke off."""


class NotOnHub(InputError):
    """The hub has no such repository, or will not give it out."""


@dataclass(frozen=True)
class Repository:
    name: str
    revision: str | None
    files: tuple[str, ...]

    @classmethod
    def look_up(cls, name: str) -> Self:
        with _hub_access(name):
            info = huggingface_hub.model_info(name, timeout=LISTING_TIMEOUT_S)
        return cls(name, info.sha, tuple(file.rfilename for file in info.siblings or ()))

    def download(self, file: str, folder: Path, progress: Progress) -> Path:
        with _hub_access(self.name):
            path = huggingface_hub.hf_hub_download(
                self.name,
                file,
                revision=self.revision,
                local_dir=folder,
                tqdm_class=_reporting_bar(progress, self.name),
            )
        return Path(path)


@contextmanager
def _hub_access(name: str) -> Iterator[None]:
    # The library reads the variable once, on import; its native downloader reads it later.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    # The library's errors share no base class, and differ by version and transport.
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EACCES, errno.EROFS):
            raise
        raise _explain(name, error) from None


def _explain(name: str, error: Exception) -> SchematizeError:
    refused = isinstance(error, HfHubHTTPError) and error.response.status_code in REFUSALS
    if refused or isinstance(error, HFValidationError):
        return NotOnHub(
            f"`{name}` is neither a file here nor a model that the Hugging Face hub gives out. "
            "Check the name; for a gated model, set HF_TOKEN."
        )
    return DownloadFailed(
        f"{name} could not be downloaded from the Hugging Face hub ({type(error).__name__}). "
        "Check the connection and run again, or name a file: `embedded/<path to a .gguf file>`."
    )


def _reporting_bar(progress: Progress, name: str) -> Any:
    """The hub reports to a tqdm class. This one draws nothing, and tells `progress`."""
    # One file can have two bars, for bytes received and bytes written.
    report = in_fifths(progress, f"Downloading {name}")

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.total and self.total >= SMALLEST_WORTH_REPORTING:
                report(self.n / self.total)

    return Bar
