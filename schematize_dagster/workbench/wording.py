"""The workflows' messages, in a researcher's words."""

import re

_WORDS = {
    "backbone": "model",
    "schema": "codebook",
    "document": "judgment",
    "problem": "question",
    "cell(s)": "question(s)",
    "materialize": "build",
    "stale": "outdated",
}
# A page that does what the command does.
_PLACES = {
    "run": "draft the codebook on the Codebook page",
    "extract": "fill the table on the Table page",
    "review": "make the list on the Review page",
    "coding-sheet": "draw a sample on the Blind coding page",
    "reliability": "measure agreement on the Blind coding page",
    "analyze": "work out the findings on the Findings page",
    "analyze --propose": "ask for proposals on the Findings page",
    "archive": "make the archive on the Findings page",
}
_BY_CODING = re.compile("with `schematize (coding-sheet|disputes)`")
_COMMAND = re.compile(rf"\b([Rr]un|then) `schematize ({'|'.join(_PLACES)})`")
# What stands in backticks or quotes, or in a file's name, is the user's own or the study's.
_WORD = re.compile(
    r"(`+).*?\1|“[^”]*”|\"[^\"]*\"|"
    rf"(?<![\w/.-])({'|'.join(map(re.escape, _WORDS))})(s?)(?![\w/-]|\.\w)",
    re.IGNORECASE | re.DOTALL,
)


def in_plain_words(message: str) -> str:
    """For our own messages alone, never for what a user, a judgment or a model wrote."""
    message = _BY_CODING.sub("on the Blind coding page", message)
    return _WORD.sub(_word, _COMMAND.sub(_place, message))


def _place(found: re.Match[str]) -> str:
    place = _PLACES[found[2]]
    return f"then {place}" if found[1] == "then" else _cased_as(found[1], place)


def _word(found: re.Match[str]) -> str:
    return _cased_as(found[2], _WORDS[found[2].lower()]) + found[3] if found[2] else found[0]


def _cased_as(model: str, text: str) -> str:
    return text[0].upper() + text[1:] if model[0].isupper() else text
