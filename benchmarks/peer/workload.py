"""The same work for both tools, and the scripted replies that each one's formats call for."""

import gzip
import json
import re
import threading
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import yaml

from schematize_dagster.llm.tokens import count_tokens
from tests.support.method_script import MethodScript, edit, field, mark
from tests.support.scripted import Reply, Request, ScriptedEndpoint, fill

DOCUMENT_CHARACTERS = 32_000
QUOTE_CHARACTERS = 100
FINDINGS = 5
QUESTIONS_PER_EXPERT = 25
HELD_BACK_PER_EXPERT = 20
BASE_DELAY_S = 0.5
TOKENS_PER_SECOND = 200


def tokens(text: str) -> int:
    return count_tokens(text, "o200k_base")


class Work:
    """One of the paper's problems, a 57-field schema recorded for it, and real judgments."""

    def __init__(self, data: Path) -> None:
        case = yaml.safe_load((data / "paper/cases/pl_personal_rights.yaml").read_text("utf-8"))
        schema = data / "paper/schemas/pl_personal_rights/claude-sonnet-4.6.json"
        self.request: str = case["user_input"]
        self.questions = _numbered(case["problem_help"])
        self.answers = _numbered(case["user_feedback"])
        self.closing_turn: str = case["human_message"]
        self.fields: list[dict] = json.loads(schema.read_text("utf-8"))["fields"]
        with gzip.open(
            data / "pl_common_courts/documents.jsonl.gz", "rt", encoding="utf-8"
        ) as file:
            texts = [json.loads(line)["text"] for line in file]
        long_texts = (text for text in texts if len(text) >= DOCUMENT_CHARACTERS)
        self.documents = [text[:DOCUMENT_CHARACTERS] for text in long_texts]
        self.problem = " ".join([self.request, *self.answers])
        self.findings = [
            f"Opis pola {each['name']} nie rozstrzyga, czy chodzi o ustalenia sądu pierwszej "
            "instancji, czy o twierdzenia stron, więc dwie osoby zakodują je różnie."
            for each in self.fields[:FINDINGS]
        ]

    def mended_fields(self, request: Request) -> list[dict]:
        """The fields that a critique changes, different each time so that no cache can help."""
        return [
            each | {"description": f"{each['description']} ({mark(request)})"}
            for each in self.fields[:FINDINGS]
        ]


def _numbered(text: str) -> list[str]:
    return [item.strip() for item in re.split(r"(?m)^\s*\d+\.\s+", text)[1:]]


class OurReplies(MethodScript):
    def __init__(self, work: Work) -> None:
        self.work = work

    def questions(self, request: Request) -> dict:
        pairs = zip(self.work.questions, self.work.answers, strict=True)
        return {"questions": [{"question": q, "suggested_answer": a} for q, a in pairs]}

    def brief(self, request: Request) -> dict:
        return {
            "problem": f"{self.work.problem} ({mark(request)})",
            "unit_of_analysis": "orzeczenie",
            "queries": ["naruszenie dóbr osobistych", "zadośćuczynienie art. 448", "przeprosiny"],
            "experts": self._experts(QUESTIONS_PER_EXPERT),
        }

    def outlooks(self, request: Request) -> dict:
        return {"experts": self._experts(HELD_BACK_PER_EXPERT)}

    def _experts(self, count: int) -> list[dict]:
        asked = (f"Czy {each['description'][:70]}?" for each in cycle(self.work.fields))
        return [
            {"expert": name, "questions": list(islice(asked, count))}
            for name in ("adwokat", "sędzia", "badacz")
        ]

    def shortlist(self, request: Request) -> dict:
        judged = super().shortlist(request)["documents"]
        return {"documents": [each | {"year": 2014, "court": "Sąd Okręgowy"} for each in judged]}

    def draft(self, request: Request) -> dict:
        return {"groups": [], "fields": [_ours(each) for each in self.work.fields]}

    def review(self, request: Request) -> dict:
        mended = zip(self.work.mended_fields(request), self.work.findings, strict=True)
        edits = [edit("change", [each["name"]], [_ours(each)], why) for each, why in mended]
        asked = {
            "unanswerable": [1, 2, 3, 4, 5],
            "look_for": ["przeprosiny", "opinia biegłego"] * 3,
        }
        remarks = {key: asked[key] for key in asked if key in request.shape["properties"]}
        return {"findings": self.work.findings, "edits": edits} | remarks

    def trial_values(self, request: Request) -> dict:
        document = request.text.rpartition("<document>")[2].split()
        reply = fill(request.shape)
        for number, each in enumerate(self.work.fields):
            quote = " ".join(document[number * 40 :][:40])[:QUOTE_CHARACTERS].rpartition(" ")[0]
            values = {"string": quote[:40], "integer": 3, "float": 15000.0, "boolean": True}
            value = values.get(each["type_"]) or each["enum_values"][0]
            reply[each["name"]] = [{"quote": quote, "value": value}]
        judged = {"relevant": True, "relevance_reason": self.work.request}
        return reply | judged | {"misfits": self.work.findings}


def _ours(recorded: dict) -> dict:
    return field(**{key: value for key, value in recorded.items() if key != "enum_name"})


class TheirReplies:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.free_texts = 0

    def __call__(self, request: Request) -> object:
        work, findings = self.work, self.work.findings
        if not request.shape:
            # Its first two free texts are the questions and the problem; the rest are critiques.
            self.free_texts += 1
            opening = {1: work.questions, 2: [work.problem]}
            return "\n".join(opening.get(self.free_texts, findings))
        fields = [*work.mended_fields(request), *work.fields[FINDINGS:]]
        known = {
            "query": "naruszenie dóbr osobistych",
            "schema": {"fields": fields},
            "error": None,
            "is_high_quality": False,
            "justification": findings,
            "weaknesses": findings,
            "main_issues": findings,
        }
        reply = fill(request.shape)
        return reply | {key: value for key, value in known.items() if key in reply}


@dataclass
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class MeteredEndpoint(ScriptedEndpoint):
    """Counts o200k tokens, the reply format among those sent, and takes a model's time to reply."""

    def __init__(self, replies, paced: bool) -> None:
        super().__init__(self._reply, keep_requests=False)
        self.replies, self.paced, self.usage = replies, paced, Usage()
        self._counting = threading.Lock()

    def _reply(self, request: Request) -> Reply:
        content = self.replies(request)
        written = tokens(content if isinstance(content, str) else _compact(content))
        sent = tokens(request.text + _compact(request.shape or request.body.get("tools", "")))
        with self._counting:
            self.usage.calls += 1
            self.usage.input_tokens += sent
            self.usage.output_tokens += written
        delay_s = BASE_DELAY_S + written / TOKENS_PER_SECOND if self.paced else 0
        # The paper's tool fails on a kept connection once its event loop has changed.
        return Reply(content, headers={"Connection": "close"}, delay_s=delay_s)


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
