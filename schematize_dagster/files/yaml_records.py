"""Reading a YAML file into a typed record, with errors that name the file and the line."""

import difflib
import re
import types
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, RootModel, ValidationError
from pydantic_core import to_jsonable_python

from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import write_text
from schematize_dagster.files.limits import TOO_DEEP, UnreadableFile
from schematize_dagster.files.text import read_text

RecordT = TypeVar("RecordT", bound=BaseModel)
Location = tuple[str | int, ...]

# Aliases can make a small file expand without end.
MAX_NODES = 200_000
MAX_DEPTH = 100
_PASTED_SPACING = re.compile(r"^[ \u00a0-]*(?:[\w.-]+\u00a0*:\u00a0+)?", re.MULTILINE)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> str:
    """Says that `name` is not known, and which valid one is nearest."""
    choices = sorted(valid)
    if not choices:
        return f"unknown {kind} `{name}`. There is no {kind} yet."
    nearest = difflib.get_close_matches(name, choices, n=1, cutoff=0)[0]
    others = f" Valid: {', '.join(choices)}." if 1 < len(choices) <= 20 else ""
    return f"unknown {kind} `{name}`. Did you mean `{nearest}`?{others}"


def explain(error: ValidationError) -> str:
    """The first of Pydantic's complaints, in plain words. It never repeats the value given."""
    first = error.errors()[0]
    key = ".".join(str(step) for step in first["loc"] if step != "[key]")
    if first["type"] == "missing":
        return f"`{key}` is missing."
    reason = first["msg"].removeprefix("Value error, ").rstrip(".")
    if first["type"] in ("model_type", "dict_type"):
        reason = "expected `key: value` lines"
    return f"`{key}`: {reason}." if key else f"{reason}."


def with_plain_spacing(text: str) -> str:
    """Text pasted from a web page has no-break spaces where YAML needs plain ones."""
    return _PASTED_SPACING.sub(lambda match: match[0].replace("\u00a0", " "), text)


def read_yaml(path: Path, record_type: type[RecordT]) -> RecordT:
    return parse_yaml(read_text(path), record_type, source=str(path))


def parse_yaml(text: str, record_type: type[RecordT], *, source: str, cure: str = "") -> RecordT:
    """`cure` follows the complaint about a wrong or missing value."""
    walker, text = _Walker(source), with_plain_spacing(text)
    try:
        _check_depth(text)
        root = yaml.compose(text, _LOADER)
        return record_type.model_validate(walker.read(root, record_type, ()) if root else {})
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # Newer versions of libyaml stop first.
            raise UnreadableFile(source, *TOO_DEEP) from None
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{source}, line {line}: not valid YAML: {error.problem}. Indent with spaces, not "
            "tabs, and put text that holds `: ` or starts with a symbol in quotation marks."
        ) from None
    except RecursionError:
        raise UnreadableFile(source, *TOO_DEEP) from None
    except yaml.YAMLError as error:
        reason = f"not valid YAML: {str(error).splitlines()[0]}"
        raise UnreadableFile(source, reason, "Remove that character.") from None
    except ValidationError as error:
        line = walker.line_of(error.errors()[0]["loc"])
        raise InputError(f"{source}, line {line}: {explain(error)} {cure}".rstrip()) from None


def _check_depth(text: str) -> None:
    """The C loader recurses without a limit, until the process dies."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise RecursionError


class _Dumper(yaml.SafeDumper):
    """PyYAML's own choice of quotes loses rare line breaks."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_block = data == data.strip() and data.replace("\n", "").isprintable()
        style = None if data.isprintable() else "|" if is_block else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(value: Any, **layout: Any) -> str:
    """Text reads back as it was."""
    options: Any = {"allow_unicode": True, "sort_keys": False, "width": 100} | layout
    text: str = yaml.dump(to_jsonable_python(value), Dumper=_Dumper, **options)
    # These stand in double quotes, where a line that starts with one would be taken for pasted.
    return text.replace("\u00a0", "\\_")


def on_one_line(value: Any) -> str:
    """Fit to stand anywhere, even within `{...}`."""
    return as_yaml([value], default_flow_style=True, width=10**9).strip()[1:-1]


def write_yaml(path: Path, value: Any) -> None:
    write_text(path, as_yaml(value))


class _Walker:
    """Reads nodes by the type they are meant for, so that `No` and `0002` stay text."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Location, int] = {(): 1}

    def line_of(self, location: Location) -> int:
        while location not in self.lines:
            location = location[:-1]
        return self.lines[location]

    def read(self, node: yaml.Node, annotation: Any, location: Location) -> Any:
        self.lines.setdefault(location, _line(node))
        if len(self.lines) > MAX_NODES:
            raise InputError(f"{self.source}: more than {MAX_NODES:,} entries; that is the limit.")
        options = _alternatives(annotation)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, options, location)
        if isinstance(node, yaml.SequenceNode):
            item_type = _argument(options, (list, tuple), 0)
            return [
                self.read(item, item_type, (*location, index))
                for index, item in enumerate(node.value)
                if not _is_null(item)
            ]
        return _scalar(node, options)

    def _mapping(
        self, node: yaml.MappingNode, options: list[Any], location: Location
    ) -> dict[str, Any]:
        record = next((option for option in options if _is_a(option, BaseModel)), None)
        values: dict[str, Any] = {}
        for key_node, value_node in self._pairs(node):
            key, value_type = str(key_node.value), _argument(options, (dict, Mapping), 1)
            if record:
                key, value_type = self._field(record, key_node)
                if _is_null(value_node) and type(None) not in _alternatives(value_type):
                    continue
            self.lines[(*location, key)] = _line(key_node)
            values[key] = self.read(value_node, value_type, (*location, key))
        return values

    def _pairs(self, node: yaml.MappingNode) -> list[tuple[yaml.Node, yaml.Node]]:
        if not getattr(node, "merged", False):
            seen = set()
            for key_node, _ in node.value:
                if (key := str(key_node.value).casefold()) in seen:
                    raise self._error(key_node, f"`{key_node.value}` is given twice. Keep one.")
                seen.add(key)
            # After `<<:` is expanded a key may rightly stand twice, and the last one wins.
            yaml.constructor.SafeConstructor().flatten_mapping(node)
            node.merged = True  # type: ignore[attr-defined]
        return list(node.value)

    def _field(self, record: type[BaseModel], key_node: yaml.Node) -> tuple[str, Any]:
        known = {
            field.alias or name: field.annotation for name, field in record.model_fields.items()
        }
        key = str(key_node.value).strip().lower()
        if key not in known and record.model_config.get("extra") == "forbid":
            raise self._error(key_node, unknown_name("key", str(key_node.value), known))
        return key, known.get(key, Any)

    def _error(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self.source}, line {_line(node)}: {message}")


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _is_null(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"


def _is_a(option: Any, base: type) -> bool:
    return get_origin(option) is None and isinstance(option, type) and issubclass(option, base)


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, types.UnionType):
        return [option for part in get_args(annotation) for option in _alternatives(part)]
    if _is_a(annotation, RootModel):
        return _alternatives(annotation.model_fields["root"].annotation)
    return [annotation]


def _argument(options: list[Any], containers: tuple[Any, ...], position: int) -> Any:
    found = (get_args(option)[position] for option in options if get_origin(option) in containers)
    return next(found, Any)


def _scalar(node: yaml.Node, options: list[Any]) -> Any:
    if _is_null(node):
        return None
    text = str(node.value)
    for option in options:
        for choice in get_args(option) if get_origin(option) is Literal else ():
            if str(choice).casefold() == text.strip().casefold():
                return choice
    return _untyped(node) if Any in options else text


def _untyped(node: yaml.Node) -> Any:
    """A number or a truth value only where it reads back as written."""
    try:
        value = yaml.constructor.SafeConstructor().construct_object(node)
    except ValueError:
        return node.value
    is_exact = isinstance(value, bool | int | float) and str(value).lower() == node.value.lower()
    return value if is_exact else node.value
