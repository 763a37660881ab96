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
# Blind coding's messages name the command's options, which are inputs on its pages.
_PHRASES = {
    "To start a new sample and keep this one's file in samples/earlier/, add --afresh.": (
        "To draw otherwise, use “Start a new sample”."
    ),
    "Move it, or give --output.": "Move it out of that folder.",
    "Name each with --coder.": "Name each under Coders.",
    "Name them with --by.": "Name them under Strata.",
    "--coder: ": "Coders: ",
    "a new --coder": "a new coder",
    "--by `": "Under Strata, `",
    "a --by with": "strata with",
    "--allocation shares": "“In proportion” shares",
    "--overlap `": "The overlap `",
    "--overlap needs": "An overlap needs",
    "--size or --overlap": "--size or overlap",
    " --size": " number of judgments",
    "cell(s), which count": "place(s), which count",
    "`schematize disputes` lists them.": "They are under Disputes.",
    " `schematize disputes` writes the sheet on which to rule on them.": "",
    "`schematize coding-sheet` draws a sample, and records it.": "Draw a sample to have one.",
}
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
    for phrase, plain in _PHRASES.items():
        message = message.replace(phrase, plain)
    return _WORD.sub(_word, _COMMAND.sub(_place, message))


def _place(found: re.Match[str]) -> str:
    place = _PLACES[found[2]]
    return f"then {place}" if found[1] == "then" else _cased_as(found[1], place)


def _word(found: re.Match[str]) -> str:
    return _cased_as(found[2], _WORDS[found[2].lower()]) + found[3] if found[2] else found[0]


def _cased_as(model: str, text: str) -> str:
    return text[0].upper() + text[1:] if model[0].isupper() else text
