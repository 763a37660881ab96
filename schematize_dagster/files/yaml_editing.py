"""Setting one value in a YAML text, and leaving its other lines and comments as they are."""

import re
from collections.abc import Sequence
from typing import Any, cast

import yaml

from schematize_dagster.files.yaml_records import on_one_line


def with_value(text: str, keys: Sequence[str], value: Any) -> str:
    """The text is a mapping. An anchor may carry the change further, so check the outcome."""
    text = text if text.endswith("\n") else f"{text}\n"
    node, rest = cast(yaml.Node, yaml.compose(text, yaml.SafeLoader)), list(keys)
    while rest and isinstance(node, yaml.MappingNode):
        key = rest.pop(0)
        pairs = {str(name.value).strip().casefold(): inner for name, inner in node.value}
        if key.casefold() not in pairs:
            return _with_entry(text, node, on_one_line(_nested([key, *rest], value))[1:-1])
        node = pairs[key.casefold()]
    start = node.start_mark.index
    gap = "" if text[start - 1].isspace() else " "
    return f"{text[:start]}{gap}{on_one_line(_nested(rest, value))}{text[_end(text, node) :]}"


def with_item(text: str, key: str, place: int, item: str | None) -> str:
    """Replaces an item of the list under `key`, or for None removes it. Check the outcome."""
    root = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
    items = {str(name.value).strip().casefold(): inner for name, inner in root.value}.get(key)
    if not isinstance(items, yaml.SequenceNode):
        return text
    start, end = items.value[place].start_mark.index, _end(text, items.value[place])
    if item:
        return text[:start] + item + text[end:]
    if items.flow_style:
        return text[:start] + re.sub(r"\A\s*, *", "", text[end:])
    line = text.rfind("\n", 0, text.rfind("-", 0, start)) + 1
    return text[:line] + text[end:].partition("\n")[2]


def _nested(keys: Sequence[str], value: Any) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _with_entry(text: str, mapping: yaml.MappingNode, entry: str) -> str:
    if not mapping.flow_style:
        at = text.index("\n", _end(text, mapping)) + 1
        return f"{text[:at]}{' ' * mapping.value[0][0].start_mark.column}{entry}\n{text[at:]}"
    at = _end(text, mapping.value[-1][1]) if mapping.value else mapping.end_mark.index - 1
    return f"{text[:at]}{', ' if mapping.value else ''}{entry}{text[at:]}"


def _end(text: str, node: yaml.Node) -> int:
    """Where its own characters end. A block's mark lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(text, last[1] if isinstance(node, yaml.MappingNode) else last)
    return max(int(node.start_mark.index), len(text[: node.end_mark.index].rstrip()))
