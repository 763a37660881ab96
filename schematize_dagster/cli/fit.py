"""`schematize fit`."""

from typing import Annotated

import typer

from schematize_dagster.cli.options import (
    HERE,
    BackboneOption,
    ProblemOption,
    StudyOption,
    VariantOption,
)
from schematize_dagster.cli.output import note, say, say_table
from schematize_dagster.cli.session import open_session
from schematize_dagster.method.fit import MAX_DOCUMENTS, USUAL_DOCUMENTS
from schematize_dagster.workflows.fit import fit_of


def fit(
    study: StudyOption = HERE,
    problem: ProblemOption = None,
    backbone: BackboneOption = None,
    variant: VariantOption = None,
    documents: Annotated[
        int, typer.Option(min=1, max=MAX_DOCUMENTS, help="How many to read. Each costs two calls.")
    ] = USUAL_DOCUMENTS,
) -> None:
    """Read a few unseen documents with the draft and the final schema, and compare their fit."""
    with open_session(study) as session:
        cells = session.cells(problem, backbone, variant)
        for cell, found in fit_of(session, cells, documents).items():
            for warning in found.warnings:
                note(f"{cell}: warning: {warning}")
            say(f"{cell}, on {len(found.final.misfits)} unseen document(s):")
            say_table(("", "Draft", "Final"), found.rows)
            say(f"Each misfit is in {session.study.results_folder(cell) / 'report.html'}.")
