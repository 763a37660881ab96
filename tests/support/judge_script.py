"""A scripted judge that goes by spelling alone, and a scripted ScheMatiQ."""

import re

from tests.support.method_script import MethodScript


def verdict(fields=(), is_covered=None, confidence="high", missing=""):
    is_covered = bool(fields) if is_covered is None else is_covered
    return {
        "fields": list(fields),
        "missing": missing,
        "is_covered": is_covered,
        "confidence": confidence,
    }


def column(name, definition=None, values=()):
    return {
        "name": name,
        "definition": definition or f"The {name}.",
        "rationale": "A scripted reason.",
        "allowed_values": list(values),
    }


def discoveries(*columns, **new_values):
    additions = [{"column": name, "values": values} for name, values in new_values.items()]
    return {"passages_helped": True, "new_columns": list(columns), "new_values": additions}


def questions_in(request):
    return dict(re.findall(r"^(question_\d+): (.*)$", request.text, re.MULTILINE))


def judge_by_spelling(request):
    """A field covers a question that holds its name, and an expert's question covers its twin."""
    asked = dict(re.findall(r"^- (asked_\d+): (.*)$", request.text, re.MULTILINE))
    fields = re.findall(r"^ *- (\S+) \(", request.text, re.MULTILINE)
    signs = asked or {name: name for name in fields}
    return {
        key: verdict([name for name, sign in signs.items() if sign in question], missing="A field.")
        for key, question in questions_in(request).items()
    }


def is_judging(request):
    return request.reply_type in ("Verdicts", "Pick")


class StudyScript(MethodScript):
    """The whole method, the baselines and the judge."""

    def verdicts(self, request):
        return judge_by_spelling(request)

    def discoveries(self, request):
        return discoveries(column("penalty", "The punishment that the court imposed."))
