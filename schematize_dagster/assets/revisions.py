"""The schema that the user works with, and the page that shows it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import dagster as dg
from pydantic import Field

from schematize_dagster.assets import shown_schema
from schematize_dagster.assets.freshness import only
from schematize_dagster.assets.shown import Result, made_by, materialized
from schematize_dagster.errors import InputError
from schematize_dagster.resources.partitions import CELLS, cell_of
from schematize_dagster.resources.served import served_study
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.results.chosen_schema import has_codebook
from schematize_dagster.schema.codebook import parse_category
from schematize_dagster.workflows.current_codebook import current_codebook, version_of
from schematize_dagster.workflows.pages import renew_report
from schematize_dagster.workflows.revise import Wish, revise_codebook, revise_schema

_NOTHING_ASKED = (
    "Nothing was asked for, so nothing has changed. In the Launchpad, fill in one of `request` (a "
    "change in your own words), `add` or `edit` (with `field`), `remove`, `lock`, `unlock`, "
    "`instructions` or `undo`."
)


class FieldConfig(dg.Config):
    """What is left out stays as it is."""

    name: str | None = Field(default=None, description="A new name.")
    type_: str | None = Field(
        default=None, description="string, integer, float, boolean, enum or date."
    )
    description: str | None = None
    enum_values: list[str] | None = None
    multiple: bool | None = Field(default=None, description="Whether it holds a list.")
    group: str | None = Field(default=None, description="A group's name, or empty for none.")
    when_silent: Any = Field(
        default=None, description="The value where the document says nothing; empty for none."
    )
    basis: str | None = Field(default=None, description="quote, or assessment.")
    minimum: Any = Field(default=None, description="A number's least value; empty for none.")
    maximum: Any = Field(default=None, description="A number's greatest value; empty for none.")
    categories: list[str] | None = Field(
        default=None, description="Each as `1 = affirm: the ruling stands`."
    )
    level: str | None = Field(
        default=None, description="nominal, ordinal, interval or ratio; empty for the usual one."
    )

    def attributes(self) -> dict[str, Any]:
        given = self.model_dump(exclude_none=True)
        if self.categories:
            given["categories"] = [parse_category(text).model_dump() for text in self.categories]
        return given | {"group": None} if self.group == "" else given


class RevisionConfig(dg.Config):
    """At most one new revision. With none, the asset applies those on file again."""

    request: str = Field(default="", description="A change in your own words. It costs one call.")
    add: str = Field(default="", description="The name of a new field, defined under `field`.")
    edit: str = Field(default="", description="The field that `field` changes.")
    field: FieldConfig = FieldConfig()
    remove: str = Field(default="", description="A field to remove.")
    lock: list[str] = Field(default=[], description="Fields to keep as they are, for good.")
    unlock: list[str] = Field(default=[], description="Fields that may change again.")
    instructions: str | None = Field(default=None, description="Rules for all the fields.")
    undo: bool = Field(default=False, description="Take back the latest revision.")
    adopt_tuning: bool = Field(default=False, description="Take the descriptions from tuning.")
    seen: str = Field(
        default="", description="The version that you saw. If there is a newer one, the run fails."
    )

    def as_wish(self) -> Wish:
        given = self.model_dump(exclude={"field", "request"})
        return Wish(self.request.strip(), **given, attributes=self.field.attributes())


@dg.asset(
    partitions_def=CELLS,
    group_name="schema",
    deps=["final_schema", "revision_inputs"],
    output_required=False,
)
def revised_schema(
    context: dg.AssetExecutionContext, config: RevisionConfig, work: WorkResource
) -> Iterator[Result | dg.AssetObservation]:
    """The method's result with your revisions applied: `schema.json`. The `revise` job adds one."""
    cell, started, wish = cell_of(context.partition_key), work.start(), config.as_wish()
    if not wish.asked and context.job_name == revise.name:
        raise InputError(_NOTHING_ASKED)
    if wish.asked and has_codebook(started.study, cell.problem):
        metadata = shown_schema.revised(revise_codebook(started, cell, wish))
        notice = "The problem's codebook was revised, and this generated schema was left alone."
        yield dg.AssetObservation(context.asset_key, notice, metadata, context.partition_key)
    else:
        yield made_by(revise_schema, context, work, wish)


@dg.asset(partitions_def=CELLS, group_name="schema", deps=[revised_schema])
def report(context: dg.AssetExecutionContext, work: WorkResource) -> Result:
    """`report.html`: the dialogue, the codebook, its history and cost, and any scores and table."""
    cell, started = cell_of(context.partition_key), work.start()
    renew_report(started.study, cell, started.progress_of(cell))
    return materialized(started, cell, "report")


@dg.partitioned_config(partitions_def=CELLS)
def _filled_in(key: str) -> dict[str, Any]:
    config = RevisionConfig().model_dump(exclude={"adopt_tuning", "instructions"})
    config["field"] = {}
    # The run will say what can't be read.
    with suppress(InputError):
        config["seen"] = version_of(current_codebook(served_study(), cell_of(key)))
    return {"ops": {"revised_schema": {"config": config}}}


revise = dg.define_asset_job(
    "revise",
    only("revised_schema", "report"),
    config=_filled_in,
    description="Changes one cell's schema: in words, or by an edit, a lock or an undo. "
    "Open the Launchpad, choose the cell, and fill in one line.",
)
