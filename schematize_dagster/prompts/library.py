"""Loading, checking and filling the prompts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import jinja2
import jinja2.meta
from jinja2.sandbox import SandboxedEnvironment
from pydantic import RootModel

from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import read_yaml, unknown_name
from schematize_dagster.language import LANGUAGE_NAMES
from schematize_dagster.llm.model import Message
from schematize_dagster.records import Record, digest
from schematize_dagster.settings import PROMPTS_PATH

DomainName = Literal["law", "tax", "general"]
DOMAINS_FILE = "domains.yaml"
ALWAYS_GIVEN = frozenset({"domain", "language", "small"})

_JINJA = SandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


class Prompt(Record):
    """Two Jinja templates."""

    system: str
    user: str


class Domain(Record):
    """The words that fit one set of prompts to a field of research."""

    research: str
    documents: str
    framework: str
    experts: tuple[str, ...]
    routine_facts: str


@dataclass(frozen=True)
class Prompts:
    templates: Mapping[str, Prompt]
    domain: Domain
    language: str | None

    @classmethod
    def load(
        cls,
        overrides: Path | None = None,
        domain: DomainName = "law",
        language: str | None = None,
    ) -> "Prompts":
        """The bundled prompts, less those that a file of the same name in `overrides` replaces."""
        templates, domains = dict(_bundled_prompts()), dict(_bundled_domains())
        for path in sorted(overrides.glob("*.y*ml")) if overrides else ():
            if path.stem == Path(DOMAINS_FILE).stem:
                domains |= _read_domains(path)
            else:
                templates[path.stem] = _read_override(path)
        return cls(templates, domains[domain], language)

    def messages(self, name: str, /, *, small: bool, **values: Any) -> list[Message]:
        """The prompt, filled. `values` are inserted as text and never read as a template."""
        language = "the language of the research request"
        if self.language:
            language = LANGUAGE_NAMES.get(self.language, self.language)
        values |= {"domain": self.domain, "language": language, "small": small}
        prompt = self.templates[name]
        try:
            return [
                {"role": "system", "content": _compile(prompt.system).render(values).strip()},
                {"role": "user", "content": _compile(prompt.user).render(values).strip()},
            ]
        except jinja2.TemplateError as error:
            raise InputError(f"prompts/{name}.yaml can't be filled: {error}.") from None

    def digest(self, *names: str) -> str:
        """Changes when one of these prompts does."""
        return digest([self.templates[name] for name in names], self.domain, self.language)


@cache
def _compile(source: str) -> jinja2.Template:
    return _JINJA.from_string(source)


@cache
def _bundled_prompts() -> dict[str, Prompt]:
    paths = (path for path in PROMPTS_PATH.glob("*.yaml") if path.name != DOMAINS_FILE)
    return {path.stem: read_yaml(path, Prompt) for path in paths}


@cache
def _bundled_domains() -> dict[str, Domain]:
    return _read_domains(PROMPTS_PATH / DOMAINS_FILE)


def _read_domains(path: Path) -> dict[str, Domain]:
    return read_yaml(path, RootModel[dict[str, Domain]]).root


def _variables(prompt: Prompt) -> set[str]:
    parsed = (_JINJA.parse(source) for source in (prompt.system, prompt.user))
    return {name for tree in parsed for name in jinja2.meta.find_undeclared_variables(tree)}


def _read_override(path: Path) -> Prompt:
    bundled = _bundled_prompts()
    if path.stem not in bundled:
        raise InputError(f"{path}: {unknown_name('prompt', path.stem, bundled)}")
    prompt = read_yaml(path, Prompt)
    try:
        used = _variables(prompt)
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{path}: the template is not valid Jinja: {error.message}") from None
    given = _variables(bundled[path.stem]) | ALWAYS_GIVEN
    if unknown := sorted(used - given):
        raise InputError(f"{path}: {unknown_name('variable', unknown[0], given)}")
    return prompt
