"""The report's findings. Outdated ones are not shown."""

import base64
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from schematize_dagster.findings.results import FINDINGS_FOLDER, Finding, Findings
from schematize_dagster.findings.sentences import METHOD_NAMES
from schematize_dagster.reports.findings_figure import finding_svg
from schematize_dagster.reports.findings_view import View, view_of
from schematize_dagster.reports.rendering import render
from schematize_dagster.results.stamps import Stamp
from schematize_dagster.results.store import Results, file_hash
from schematize_dagster.study.cells import Cell


@dataclass(frozen=True)
class ShownFinding:
    finding: Finding
    view: View | None
    image: str
    # By a file's format, its address.
    links: dict[str, str]

    def table(self, noun: str) -> Markup:
        """Its estimates by each method. `noun` is the word for a document."""
        given = {"view": self.view, "analysis": self.finding.analysis, "methods": METHOD_NAMES}
        return render("finding_table.html", noun=noun, **given)


def findings_section(results: Results, cell: Cell) -> Markup | None:
    standing = results.standing(cell, "findings")
    if standing.state == "missing":
        return None
    notes, shown = current_findings(results, cell)
    said = standing.remark("set of findings")
    return render("findings.html", said=said, notes=notes, shown=shown)


def current_findings(results: Results, cell: Cell) -> tuple[tuple[str, ...], list[ShownFinding]]:
    """The notes that hold for all, and each finding. There are none where they are outdated."""
    standing, folder = results.standing(cell, "findings"), results.study.results_folder(cell)
    stamp, is_current = standing.stamp, standing.state in ("fresh", "unfinished")
    if not (stamp and is_current and (found := results.find(cell, "findings", Findings))):
        return (), []
    return found.notes, [_shown(each, folder, stamp) for each in found.findings]


def key_to_methods() -> Markup:
    return render("findings_key.html")


def _shown(finding: Finding, folder: Path, stamp: Stamp) -> ShownFinding:
    """A file that has been removed or edited is not linked, and its figure is drawn anew."""
    if (view := view_of(finding)) is None:
        return ShownFinding(finding, None, "", {})
    names = {
        form: name
        for form in ("svg", "png", "csv")
        if (folder / (name := f"{FINDINGS_FOLDER}/{finding.analysis.name}.{form}")).is_file()
        and file_hash(folder / name) == stamp.files.get(name)
    }
    svg = (folder / names["svg"]).read_text("utf-8") if "svg" in names else finding_svg(finding)
    image = f"data:image/svg+xml;base64,{base64.b64encode(str(svg).encode()).decode()}"
    return ShownFinding(finding, view, image, {form: quote(name) for form, name in names.items()})
