"""How a schema came to be, told from its edit log."""

from schematize_dagster.method.design import Design, Round


def summarize(design: Design) -> str:
    """Plain text, with no model call."""
    lines = [
        f"Problem: {design.brief.problem}",
        "",
        f"The draft had {len(design.draft.fields)} fields. After {len(design.rounds_of('cbr'))} "
        f"round(s) by criteria and {len(design.rounds_of('dgr'))} on documents, the schema has "
        f"{len(design.current.fields)}.",
        *(f"Warning: {warning}" for warning in design.warnings),
    ]
    if design.trials and design.unexercised:
        lines.append(f"No trial exercised: {', '.join(design.unexercised)}.")
    for round_ in design.rounds:
        lines += ["", f"{round_.title}: {len(round_.result.fields)} fields", *_events(round_)]
    return "\n".join(lines) + "\n"


def _events(round_: Round) -> list[str]:
    lines = []
    for trial in round_.trials:
        extent = "whole" if trial.reading.read_as == "whole" else f"in {trial.reading.read_as}"
        verdict = "" if trial.relevant else f"; off the topic: {trial.relevance_reason}"
        if trial.reading.is_refused:
            lines.append(f"- the provider refused to read {trial.reading.document_id}")
        else:
            lines.append(f"- read {trial.reading.document_id} ({extent}){verdict}")
    for change in round_.changes:
        outcome = f" [dropped: {change.dropped}]" if change.dropped else ""
        edit = change.edit
        lines.append(f"- {edit.action} {edit.describe()}: {edit.reason}{outcome}")
    return lines if round_.changes else [*lines, "- no change"]
