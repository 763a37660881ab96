from lxml import html

from tests.support.method_script import MethodScript, edit, field
from tests.support.studies import ONE_ROUND, judgments, make_study, schematize

HOSTILE = "<script>alert(1)</script> ![x](image.png) <img src=x>"


class Hostile(MethodScript):
    def review(self, request):
        added = field("plea", "enum", f"described {HOSTILE}", enum_values=[f"category {HOSTILE}"])
        reason = f"reason {HOSTILE}"
        return {"findings": [f"finding {HOSTILE}"], "edits": [edit("add", [], [added], reason)]}

    def trial_values(self, request):
        quoted = [{"quote": f"quoted {HOSTILE}", "value": f"value {HOSTILE}"}]
        return super().trial_values(request) | {"penalty": quoted}


def test_the_report_tells_the_whole_story_and_shows_markup_as_text(tmp_path, endpoint):
    endpoint.script = Hostile()
    documents = [each | {"text": f"{each['text']} quoted {HOSTILE}"} for each in judgments()]
    dialogue = [{"question": "Scope?", "answer": f"answer {HOSTILE}"}]
    problems = {"drugs": {"request": f"request {HOSTILE}", "dialogue": dialogue}}
    study = make_study(tmp_path, endpoint, problems, documents, method=ONE_ROUND)
    assert schematize("run", study=study).code == 0

    page = html.parse(study / "results/drugs/default/report.html").getroot()
    assert page.xpath("//script | //img | //*[@src] | //link") == []
    text = page.text_content()
    for part in (
        "request",
        "answer",
        "described",
        "category",
        "finding",
        "reason",
        "quoted",
        "value",
    ):
        assert f"{part} {HOSTILE}" in text
    assert page.xpath("//h2/@id") == ["problem", "codebook", "history", "cost"]
    assert "not applied: the name `plea` is used twice" in text
