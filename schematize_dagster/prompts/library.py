"""Loading, checking and filling the prompts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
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
from schematize_dagster.llm.profile import Profile
from schematize_dagster.prompts.first_release import first_release
from schematize_dagster.records import Record, digest
from schematize_dagster.settings import PROMPTS_PATH

DomainName = Literal["law", "tax", "general"]
DOMAINS, PARTS = "domains", "parts"
SMALL_PATH = PROMPTS_PATH / "small"
# No bundled prompt uses `small`, but a study's own may.
ALWAYS_GIVEN = frozenset({"domain", "language", "small"})
# Stands for the wording of a stored answer that does not record its own.
FIRST_RELEASE = "first-release"


class Prompt(Record):
    """Two Jinja templates."""

    system: str
    user: str

    @property
    def sources(self) -> tuple[str, str]:
        return self.system, self.user


class Domain(Record):
    """The words that fit one set of prompts to a field of research."""

    research: str
    documents: str
    framework: str
    experts: tuple[str, ...]
    routine_facts: str


@dataclass(frozen=True)
class Prompts:
    """The bundled prompts, under those of one study."""

    own_templates: Mapping[str, Prompt]
    # Passages that templates include, by name.
    own_parts: Mapping[str, str]
    own_domains: Mapping[str, Domain]
    domain_name: DomainName
    language: str | None

    @classmethod
    def load(
        cls,
        overrides: Path | None = None,
        domain: DomainName = "law",
        language: str | None = None,
    ) -> "Prompts":
        """The bundled prompts, less those that a file of the same name in `overrides` replaces."""
        templates = {}
        parts: dict[str, str] = {}
        domains: dict[str, Domain] = {}
        for path in sorted(overrides.glob("[!.]*.y*ml")) if overrides else ():
            if path.stem == DOMAINS:
                domains |= read_entries(path, Domain)
            elif path.stem == PARTS:
                parts |= read_entries(path, str)
                _check(path, parts.values(), given=())
            else:
                templates[path.stem] = _read_override(path)
        return cls(templates, parts, domains, domain, language)

    @property
    def domain(self) -> Domain:
        return (_bundled_domains() | dict(self.own_domains))[self.domain_name]

    def messages(self, name: str, profile: Profile, /, **values: Any) -> list[Message]:
        """The prompt, filled. `values` are inserted as text and never read as a template."""
        language = "the language of the research request"
        if self.language:
            language = LANGUAGE_NAMES.get(self.language, self.language)
        small = profile.small_prompts
        values |= {"domain": self.domain, "language": language, "small": small}
        sources, parts = self._sources(name, small), tuple(self._parts(small).items())
        try:
            system, user = (_compile(source, parts).render(values).strip() for source in sources)
        except jinja2.TemplateError as error:
            raise InputError(f"prompts/{name}.yaml can't be filled: {error}.") from None
        return [{"role": "system", "content": system}, {"role": "user", "content": user}]

    def uses(self, name: str, profile: Profile, variable: str) -> bool:
        return variable in _variables_of(self._sources(name, profile.small_prompts))

    def identity(self, *names: str) -> str:
        """Changes with the study's own prompts, its domain and its language, and nothing bundled.

        Stored keys depend on it, so it must stay what the first release computed.
        """
        first = first_release()
        templates = first.prompts | {name: own.sources for name, own in self.own_templates.items()}
        sources = [source for name in names for source in templates.get(name, ())]
        today: dict[str, str] = {}
        for is_small, name in product((False, True), names) if self.own_parts else ():
            # The first release did not look for what the study's own parts include.
            parts = self._parts(is_small) | dict.fromkeys(self.own_parts, "")
            today |= _included(self._sources(name, is_small), parts)
        included = [
            (part, text)
            for part, text in (first.parts | dict(self.own_parts)).items()
            if any(part in source for source in sources)
            or (part in self.own_parts and part in today)
        ]
        domain = first.domains.get(self.domain_name)
        if own := self.own_domains.get(self.domain_name):
            domain = own.model_dump(exclude_unset=True)
        return digest(sources, included, domain or self.domain_name, self.language)

    def wording(self, name: str, *, is_small: bool) -> dict[str, Any]:
        """The texts that this prompt is made of today."""
        system, user = sources = self._sources(name, is_small)
        return {
            "system": system,
            "user": user,
            "parts": _included(sources, self._parts(is_small)),
            "domain": self.domain.model_dump(mode="json"),
            "language": self.language,
            "small": is_small,
        }

    def first_wording(self, name: str, *, is_small: bool) -> dict[str, Any]:
        """The texts that it was made of in the first release, under the study's own."""
        first, own = first_release(), self.own_templates.get(name)
        system, user = sources = own.sources if own else first.prompts[name]
        domain = self.own_domains.get(self.domain_name)
        return self.wording(name, is_small=is_small) | {
            "system": system,
            "user": user,
            "parts": _included(sources, first.parts | dict(self.own_parts)),
            "domain": domain.model_dump(mode="json") if domain else first.domains[self.domain_name],
        }

    def _sources(self, name: str, is_small: bool) -> tuple[str, str]:
        return (self.own_templates.get(name) or _bundled_prompts(is_small)[name]).sources

    def _parts(self, is_small: bool) -> dict[str, str]:
        """A study's own prompt may include a part that is no longer bundled."""
        return first_release().parts | _bundled_texts(PARTS, is_small) | dict(self.own_parts)


def _included(sources: Iterable[str], parts: Mapping[str, str]) -> dict[str, str]:
    """The parts that these templates include, at any depth."""
    found: dict[str, str] = {}
    waiting = list(sources)
    while waiting:
        for name in _references(waiting.pop()):
            if name in parts and name not in found:
                found[name] = parts[name]
                waiting.append(parts[name])
    return found


@lru_cache(maxsize=128)
def _references(source: str) -> tuple[str, ...]:
    tree = SandboxedEnvironment().parse(source)
    return tuple(filter(None, jinja2.meta.find_referenced_templates(tree)))


@lru_cache(maxsize=128)
def _compile(source: str, parts: tuple[tuple[str, str], ...]) -> jinja2.Template:
    environment = SandboxedEnvironment(
        loader=jinja2.DictLoader(dict(parts)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.from_string(source)


@cache
def _bundled_prompts(is_small: bool) -> dict[str, Prompt]:
    names = {path.stem for path in PROMPTS_PATH.glob("*.yaml")} - {DOMAINS, PARTS}
    return {name: Prompt(**_bundled_texts(name, is_small)) for name in sorted(names)}


@cache
def _bundled_domains() -> dict[str, Domain]:
    return read_entries(PROMPTS_PATH / f"{DOMAINS}.yaml", Domain)


@cache
def _bundled_texts(name: str, is_small: bool) -> dict[str, str]:
    texts, overlay = read_entries(PROMPTS_PATH / f"{name}.yaml", str), SMALL_PATH / f"{name}.yaml"
    return texts | read_entries(overlay, str) if is_small and overlay.is_file() else texts


def read_entries(path: Path, entry_type: Any) -> dict[str, Any]:
    return read_yaml(path, RootModel[dict[str, entry_type]]).root


def _variables(sources: Iterable[str]) -> set[str]:
    parsed = (SandboxedEnvironment().parse(source) for source in sources)
    return {name for tree in parsed for name in jinja2.meta.find_undeclared_variables(tree)}


_variables_of = lru_cache(maxsize=128)(_variables)


def _read_override(path: Path) -> Prompt:
    hosted, small, first = _bundled_prompts(False), _bundled_prompts(True), first_release().prompts
    if path.stem not in hosted.keys() | first.keys():
        raise InputError(f"{path}: {unknown_name('prompt', path.stem, hosted)}")
    prompt, given = read_yaml(path, Prompt), _variables(first.get(path.stem, ()))
    if path.stem in hosted:
        given |= _variables(hosted[path.stem].sources + small[path.stem].sources)
    _check(path, prompt.sources, given)
    return prompt


def _check(path: Path, sources: Iterable[str], given: Iterable[str]) -> None:
    try:
        used = _variables(sources)
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{path}: the template is not valid Jinja: {error.message}") from None
    known = ALWAYS_GIVEN.union(given)
    if unknown := sorted(used - known):
        raise InputError(f"{path}: {unknown_name('variable', unknown[0], known)}")
