"""What results take from the study folder, which Dagster can't see for itself.

`watch_folder` observes a new version of one whenever it has left a result outdated.
"""

import dagster as dg

from schematize_dagster.resources.partitions import CELLS, PROBLEMS

SOURCES = [
    dg.AssetSpec(
        name,
        description=f"{what}. An event here says why a result is outdated.",
        partitions_def=PROBLEMS if name in ("agreement_inputs", "reliability_inputs") else CELLS,
        group_name="inputs",
    )
    for name, what in {
        "schema_inputs": "The request, the answers, the model, the method, the prompts, the corpus",
        "revision_inputs": "Your revisions, and all that the method's schema is made from",
        "fit_inputs": "The corpus, the model, and the schema's own inputs",
        "coverage_inputs": "The experts' questions, the judge, and the schema's own inputs",
        "agreement_inputs": "The experts' questions and the judge",
        "table_inputs": "The schema in use, the model, the chosen documents and the corrections",
        "pilot_inputs": "All that the table is made from, except corrections",
        "accuracy_inputs": "The gold, its sample, what tuning saw, and the table's own inputs",
        "proposal_inputs": "The request, the answers, the schema in use, the model and the corpus",
        "finding_inputs": "The analyses, the gold, its sample, and the table's own inputs",
        "methods_inputs": "The results that the methods tell of, and the record of calls",
        "review_inputs": "The other models' tables, and the table's own inputs",
        "reliability_inputs": "The coders' files, the schema and the compared tables",
        "tuning_inputs": "The schema in use, the gold file, the models and the corpus",
    }.items()
]


def begin_observing(instance: dg.DagsterInstance) -> None:
    """Dagster sees no change in a source that had no event when an asset was made from it."""
    known = {
        record.asset_entry.asset_key
        for record in instance.get_asset_records([s.key for s in SOURCES])
    }
    for source in SOURCES:
        if source.key not in known:
            instance.report_runless_asset_event(dg.AssetObservation(source.key, "Now watched."))
