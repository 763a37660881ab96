"""A scripted model for the whole method. It knows the reply types, and nothing about law."""

import hashlib
import re

from tests.support.scripted import fill


def field(name, type_="string", description=None, **more):
    return {
        "name": name,
        "description": description or f"The {name}.",
        "type_": type_,
        "enum_values": [],
        "multiple": False,
        "group": "",
    } | more


def edit(action, targets=(), fields=(), reason="A scripted reason."):
    return {"reason": reason, "action": action, "targets": list(targets), "fields": list(fields)}


DRAFTED_FIELDS = [
    field("outcome", "enum", enum_values=["convicted", "acquitted"]),
    field("defendant_age", "integer"),
    field("judgment_date", "date"),
    field("penalty"),
    field("is_suspended", "boolean"),
]


class MethodScript:
    """Each method answers the reply type of its name. Override one to script that step.

    Replies depend on the whole prompt, as a real model's do, so a changed input changes all that
    follows it.
    """

    def __init__(self, satisfied=True, fields=DRAFTED_FIELDS):
        self.satisfied = satisfied
        self.fields = fields

    def __call__(self, request):
        step = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", request.reply_type or "").lower()
        return getattr(self, step, self.anything)(request)

    def anything(self, request):
        return fill(request.shape)

    def questions(self, request):
        asked = [
            {"question": f"Question {number}?", "suggested_answer": f"Suggestion {number}."}
            for number in range(1, 6)
        ]
        return {"questions": asked}

    def brief(self, request):
        return {
            "problem": f"Sentences for drug offences ({mark(request)}).",
            "unit_of_analysis": "a judgment",
            "queries": ["drug sentence defendant", "narkotyki kara oskarżony"],
            "experts": [
                {"expert": name, "questions": [f"What would the {name} ask?"]}
                for name in ("advocate", "judge", "researcher")
            ],
        }

    def outlooks(self, request):
        return {
            "experts": [
                {"expert": name, "questions": [f"Would the {name} doubt {n}?" for n in "abc"]}
                for name in ("specialist", "scholar", "referee")
            ]
        }

    def shortlist(self, request):
        numbers = range(1, max(1, len(excerpts_in(request))) + 1)
        return {
            "documents": [{"number": n, "use": "full", "year": 0, "court": ""} for n in numbers]
        }

    def draft(self, request):
        return {"groups": [], "fields": self.fields}

    def review(self, request):
        if self.satisfied:
            return {"findings": [], "edits": []}
        added = field(f"extra_{mark(request)}")
        return {"findings": ["Something is missing."], "edits": [edit("add", fields=[added])]}

    def trial_values(self, request):
        misfits = [] if self.satisfied else [f"A fact with no field ({mark(request)})."]
        return fill(request.shape) | {"relevant": True, "misfits": misfits}


def excerpts_in(request):
    return re.findall(r'<document number="\d+">\n(.*?)\n</document>', request.text, re.DOTALL)


def mark(request):
    return hashlib.sha256(request.text.encode()).hexdigest()[:8]
