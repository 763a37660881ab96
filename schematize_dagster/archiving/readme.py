"""An archive's README, for a reader who has never seen this tool."""

from pathlib import Path

import jinja2

from schematize_dagster.archiving.manifest import Manifest
from schematize_dagster.study.folder import Study


def readme(study: Study, manifest: Manifest) -> str:
    template: jinja2.Template = jinja2.Template(
        Path(__file__).with_name("README.md.jinja").read_text("utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    requests = {name: study.problem(name).request_text for name in study.problem_paths}
    return template.render(
        manifest=manifest,
        notice=study.settings.notice,
        requests=requests,
        has=lambda path: any(study.root.glob(path)),
    )
