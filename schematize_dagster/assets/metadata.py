"""What a materialization shows. Tables and plain text only: the UI would render Markdown."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import dagster as dg

from schematize_dagster.llm.client import Client
from schematize_dagster.llm.totals import Totals
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.workbench.addresses import ANSWERS_LAUNCHPAD, address

Metadata = dict[str, Any]
ShownRow = Mapping[str, str | int | float | bool | None]

# The other assets make, score or tune the codebook.
_PAGES = {
    "problem_spec": "clarify",
    **dict.fromkeys(("pilot_table", "extraction_table", "report"), "table"),
    "review_list": "review",
    **dict.fromkeys(("reliability", "extraction_accuracy"), "coding/results"),
    **dict.fromkeys(("proposed_analyses", "findings", "methods"), "findings"),
}


def table(rows: Iterable[ShownRow]) -> dg.MetadataValue[Any]:
    """Blank columns are left out, since the UI's panes are narrow."""
    given = list(rows)
    if not given:
        return dg.MetadataValue.text("none")
    names = [name for name in given[0] if any(row[name] != "" for row in given)]
    records = [dg.TableRecord({name: row[name] for name in names}) for row in given]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in names]))


def file_metadata(study: Study, path: Path) -> Metadata:
    """A link to a file under `results/`, which `schematize ui` serves."""
    relative = path.relative_to(study.root).as_posix()
    return {path.name: dg.MetadataValue.url(f"/{quote(relative)}")}


def page_metadata(study: Study, owner: Owner | None, asset: str) -> Metadata:
    """A link to the asset's page of the workbench. It has no host, since the port may change."""
    if isinstance(owner, str):
        owner = Cell(owner, study.settings.interviewer_name)
    if owner and asset in ("clarifying_questions", "pdh_exchange"):
        return answer_links(owner)
    page = address(_PAGES.get(asset, "codebook"), owner) if owner else address()
    return {"workbench": dg.MetadataValue.url(page)}


def answer_links(cell: Cell) -> Metadata:
    return {
        "workbench": dg.MetadataValue.url(address("clarify", cell)),
        "answer_at": dg.MetadataValue.url(address("launchpad", cell)),
        # The only one that `dagster dev` serves.
        "blank_launchpad": dg.MetadataValue.url(ANSWERS_LAUNCHPAD),
    }


def cost_metadata(*models: Client) -> Metadata:
    """What these clients have spent, as numbers that the UI plots."""
    spent = sum((model.spent for model in models), Totals())
    counts = ("calls", "cache_hits", "input_tokens", "output_tokens")
    metadata: Metadata = {name: getattr(spent, name) for name in counts}
    if spent.dollars is None:
        return metadata | {"cost": "unknown: the model has no price"}
    return metadata | {"cost_usd": float(spent.dollars)}
