import json
from enum import Enum
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from schematize_dagster.llm.parsing import InvalidReply, parse_reply
from schematize_dagster.llm.reply_format import reply_format
from schematize_dagster.llm.tokens import count_tokens


class Colour(Enum):
    """For programmers."""

    YELLOW = "żółty"


class Part(BaseModel):
    """For programmers."""

    title: str = "untitled"
    kind: Literal["part"] = "part"


class Whole(BaseModel):
    """For programmers."""

    parts: list[Part] = Field(default=[], json_schema_extra={"maxItems": 3})
    colour: Colour = Field(default=Colour.YELLOW, description="For the model.")
    default: str = Field(default="", alias="type")


def test_the_schema_is_strict_and_lean():
    part = {
        "properties": {"title": {"type": "string"}, "kind": {"type": "string", "enum": ["part"]}},
        "type": "object",
        "required": ["title", "kind"],
        "additionalProperties": False,
    }
    assert json.loads(reply_format(Whole).schema_json) == {
        "$defs": {"Part": part},
        "properties": {
            "parts": {"items": {"$ref": "#/$defs/Part"}, "maxItems": 3, "type": "array"},
            "colour": {"enum": ["żółty"], "type": "string", "description": "For the model."},
            "type": {"type": "string"},
        },
        "type": "object",
        "required": ["parts", "colour", "type"],
        "additionalProperties": False,
    }
    assert "żółty" in reply_format(Whole).schema_json


@given(
    st.text(),
    st.sampled_from(
        [
            "@",
            "```json\n@\n```",
            "\ufeff Sure {thing}: @ Anything else?",
            '<think>Perhaps {"type": "no"}</think>@',
            'Given {"a": 1}, I say @',
        ]
    ),
)
def test_an_object_is_found_in_its_padding(value, padding):
    text = padding.replace("@", json.dumps({"type": value}, ensure_ascii=False))
    reply, bare = parse_reply(text, Whole)
    assert reply.default == value
    assert Whole.model_validate_json(bare) == reply


@given(st.data())
def test_no_piece_of_a_cut_reply_passes_for_the_whole(data):
    text = json.dumps({"parts": [{"title": "a", "type": "inner"}, {"type": "b"}], "type": "c"})
    with pytest.raises(InvalidReply):
        parse_reply(text[: data.draw(st.integers(0, len(text) - 1))], Whole)


@pytest.mark.parametrize(
    "text",
    ["{}", "[]", "null", '{"type": "\\ud800"}', '{"type": "a", "b": NaN}', '{"type":' * 5000],
    ids=lambda text: text[:24],
)
def test_odd_replies_are_invalid(text):
    with pytest.raises(InvalidReply):
        parse_reply(text, Whole)


def test_a_real_line_break_in_a_quotation_is_forgiven():
    assert parse_reply('{"type": "a\nb"}', Whole)[0].default == "a\nb"


@pytest.mark.parametrize("text", ["<|endoftext|>", "\ud800", " " * 2_000_000], ids=len)
def test_any_text_can_be_counted(text):
    assert count_tokens(text, "o200k_base") > 0
