"""Drawing the sample that people code, and how far each coder has come.

Coders start here, so it shows no value, the model's or a coder's, and no stratum.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from schematize_dagster.coding.samples import CodingSample
from schematize_dagster.coding.sampling import USUAL_SIZE, SampleRequest
from schematize_dagster.errors import InputError
from schematize_dagster.results.chosen_schema import choose_schema, schema_source
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.study.samples import load_sample
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.blind_coding import coders_of, open_caseload
from schematize_dagster.workflows.judgment import corpus_of
from schematize_dagster.workflows.population import misfit
from schematize_dagster.workflows.samples import launch_draw


@dataclass(frozen=True)
class Progress:
    coder: str
    file: str = ""
    dealt: int = 0
    done: int = 0
    is_unreadable: bool = False


def show(page: Page) -> Response:
    study, cell = page.study, page.cell
    if not (study.root / schema_source(study, cell)).exists():
        return page.render("coding.html", schema=None)
    with corpus_of(study, cell) as corpus:
        ids = list(corpus.ids())
        sample = load_sample(study, cell.problem, ids)
        warnings = list(sample.problems) if sample else []
        is_comparable = sample and sample.is_whole and page.results.path(cell, TABLE).exists()
        if sample and is_comparable and (why := misfit(study, cell, corpus, sample)):
            warnings.append(
                f"The sample is outdated: {why}. Fill the table, or start a new sample."
            )
    return page.render(
        "coding.html",
        schema=choose_schema(study, cell).schema,
        sample=sample,
        shared_count=sum(len(row.coders) > 1 for row in sample.rows.values()) if sample else 0,
        warnings=warnings,
        coders=_progress(page, sample, ids) if sample else [],
        usual_size=min(USUAL_SIZE, len(ids)),
    )


def _progress(page: Page, sample: CodingSample, ids: Sequence[str]) -> list[Progress]:
    found = []
    for coder in coders_of(page.study, page.cell.problem, sample):
        try:
            own = open_caseload(page.study, page.cell, ids, coder)
            file = own.path.name if own.path.exists() else ""
            found.append(Progress(coder, file, len(own.ids), len(own.ids) - len(own.unfinished)))
        except InputError:
            # The cause would quote a value of theirs.
            found.append(Progress(coder, is_unreadable=True))
    return found


def draw(page: Page) -> Response:
    form = page.form
    request = SampleRequest(
        size=_whole(page, "size", "The number of judgments"),
        seed=_whole(page, "seed", "The seed"),
        by=_names(form.get("by", "")),
        allocation="proportional" if form.get("proportional") else None,
        coders=_names(form.get("coders", "")),
        overlap=form.get("overlap", "").strip() or None,
        fields=tuple(form.getlist("fields")),
        afresh=form["do"] == "redraw",
    )
    if request.size is None and not request.coders:
        raise InputError("Give a number of judgments, or a coder's name.")
    workflow = partial(launch_draw, cell=page.cell, request=request)
    return page.start("Drawing the sample", workflow, wait=True)


def _whole(page: Page, name: str, title: str) -> int | None:
    text = page.form.get(name, "").strip()
    if text and not (text.isdecimal() and len(text) < 10):
        raise InputError(f"{title} must be a whole number of up to nine digits.")
    return int(text) if text else None


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split("[,;\n]", text))))


def begin(page: Page) -> Response:
    with corpus_of(page.study, page.cell) as corpus:
        own = open_caseload(page.study, page.cell, list(corpus.ids()), page.form.get("coder", ""))
    first = None if own.obstacle else next(iter(own.unfinished), None)
    return page.done(to=page.url("coding/judgment", coder=own.coder, id=first))


SCREENS = [
    Screen(
        f"{OF_QUESTION}/coding",
        show,
        dict.fromkeys(("draw", "enlarge", "redraw"), draw) | {"begin": begin},
    )
]
