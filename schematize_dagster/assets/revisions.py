"""The schema that the user works with."""

import dagster as dg

from schematize_dagster.assets.metadata import schema_metadata, shown
from schematize_dagster.files.atomic import write_json
from schematize_dagster.method.design import Design
from schematize_dagster.resources.io_manager import MADE_FROM
from schematize_dagster.resources.partitions import CELLS, cell_of
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.schema.model import Schema


@dg.asset(partitions_def=CELLS, group_name="schema", metadata={MADE_FROM: ["final_schema"]})
def revised_schema(
    context: dg.AssetExecutionContext, study: StudyResource, final_schema: Design
) -> dg.Output[Schema]:
    """The schema as `schema.json`."""
    schema = final_schema.current
    write_json(study.open().results_folder(cell_of(context.partition_key)) / "schema.json", schema)
    return shown(schema, schema_metadata(schema))
