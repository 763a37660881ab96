"""The workflows' messages, and values, in a researcher's words."""

import re

from schematize_dagster.extraction.values import Scalar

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
# Messages name settings and a command's options, which are inputs on the pages.
_PHRASES = {
    "that holds it in `api_key_env`.": "that holds it on the Models page.",
    "in `api_key_env` in schematize.yaml": "on the Models page",
    "Raise `budget_usd` in schematize.yaml": "Raise the budget on the Models page",
    "`budget_usd` is set": "A budget is set",
    "its backbone `input_usd_per_million` and `output_usd_per_million` in schematize.yaml": (
        "its prices on the Models page"
    ),
    "run the command again": "try again",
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
    "`schematize search` shows how ids look.": "The Corpus page shows how ids look.",
    "`schematize disputes` lists them.": "They are under Disputes.",
    " `schematize disputes` writes the sheet on which to rule on them.": "",
    "`schematize coding-sheet` draws a sample, and records it.": "Draw a sample to have one.",
}
_COMMAND = re.compile(rf"\b([Rr]un|then) `schematize ({'|'.join(_PLACES)})`")
# The page names the work that failed, and links to its run.
_FAILED_RUN = re.compile(r"The run failed: (.*) \(`schematize ui` has the log of \S+\)\.", re.S)
_COUNTED = re.compile(
    r"\b(\d[\d,]*) ((?:[a-z]+ ){0,2}[a-z]+)\(s\)(?:((?:, which| in an open dispute)?) are\b)?"
)
# What stands in backticks or quotes, or in a file's name, is the user's own or the study's.
_WORD = re.compile(
    r"(`+).*?\1|“[^”]*”|\"[^\"]*\"|"
    rf"(?<![\w/.-])({'|'.join(map(re.escape, _WORDS))})(s?)(?![\w/-]|\.\w)",
    re.IGNORECASE | re.DOTALL,
)


def in_plain_words(message: str) -> str:
    """For our own messages alone, never for what a user, a judgment or a model wrote."""
    message = _BY_CODING.sub("on the Blind coding page", _FAILED_RUN.sub(r"\1", message))
    for phrase, plain in _PHRASES.items():
        message = message.replace(phrase, plain)
    return _COUNTED.sub(_counted, _WORD.sub(_word, _COMMAND.sub(_place, message)))


def in_words(value: Scalar | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


def as_sentence(text: str) -> str:
    """A name at its start, such as a model's or a file's, keeps its letters."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+,? ", text) else text


def _counted(found: re.Match[str]) -> str:
    count, noun, before_verb = found.groups()
    ending, verb = ("", "is") if count == "1" else ("s", "are")
    return f"{count} {noun}{ending}" + ("" if before_verb is None else f"{before_verb} {verb}")


def _place(found: re.Match[str]) -> str:
    place = _PLACES[found[2]]
    return f"then {place}" if found[1] == "then" else _cased_as(found[1], place)


def _word(found: re.Match[str]) -> str:
    return _cased_as(found[2], _WORDS[found[2].lower()]) + found[3] if found[2] else found[0]


def _cased_as(model: str, text: str) -> str:
    return text[0].upper() + text[1:] if model[0].isupper() else text
