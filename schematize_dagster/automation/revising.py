"""The job that changes a finished schema."""

import dagster as dg

_LAUNCHPAD = {
    "request": "",
    "add": "",
    "edit": "",
    "field": {},
    "remove": "",
    "lock": [],
    "unlock": [],
    "undo": False,
}

revise = dg.define_asset_job(
    "revise",
    ["revised_schema", "report"],
    config={"ops": {"revised_schema": {"config": _LAUNCHPAD}}},
    description="Changes one cell's schema: in words, or by an edit, a lock or an undo. "
    "Open the Launchpad, choose the cell, and fill in one line.",
)
