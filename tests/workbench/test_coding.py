"""Blind coding in the workbench: the sample, a coder's pages and file, disputes and results."""

import random
import re
import shutil
from urllib.parse import urlencode

import openpyxl
import pytest

from schematize_dagster.coding.cells import IdMatcher
from schematize_dagster.coding.coder_csv import CoderCsv
from schematize_dagster.coding.rulings import read_rulings
from schematize_dagster.errors import InputError
from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import load_coding
from tests.support.checked_study import WITNESS_FIELDS, WitnessScript
from tests.support.reading_script import FIELDS, schema_of
from tests.support.scripted import ScriptedEndpoint
from tests.support.studies import REQUEST, make_study, schematize, write_yaml
from tests.support.ui import browser_page
from tests.support.workbench import DRUGS, Workbench, assert_presentable

CODING, DISPUTES, RESULTS = (f"{DRUGS}/coding{rest}" for rest in ("", "/disputes", "/results"))
IDS = ["1", "2", "3", "=4 <script>"]
AWKWARD = '=O\'Neil said "see #3"; 6.10\nZażółć </textarea><script>'
DRUG = FIELDS[1] | {"categories": [{"value": "heroin", "code": 3, "definition": "Any opiate."}]}
CODEBOOK = {
    "instructions": "Code the first defendant.",
    "groups": [{"name": "witnesses"}],
    "fields": [
        FIELDS[0] | {"minimum": 10},
        DRUG,
        {"name": "appealed", "type_": "boolean", "when_silent": False},
        {"name": "summary", "type_": "string"},
        WITNESS_FIELDS[0],
    ],
}
WHOLE = {"age": "21", "drug": "heroin", "appealed": "-", "summary": "-", "witness": "Abel"}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    root = tmp_path_factory.mktemp("coded")
    text = "The defendant, aged 2{}, was tried for an offence involving heroin. <script>"
    documents = [{"id": name, "text": text.format(n)} for n, name in enumerate(IDS, 1)]
    with ScriptedEndpoint() as endpoint:
        endpoint.script = WitnessScript()
        write_yaml(root / "mine.yaml", CODEBOOK)
        make_study(
            root, endpoint, {"drugs": {"request": REQUEST, "schema": "mine.yaml"}}, documents
        )
        assert schematize("extract", study=root).code == 0
    with Workbench(root) as bench:
        typed = {"size": "4", "coders": "ann, Łucja", "overlap": "100%", "by": "age"}
        assert "4drawn of 4" in bench.press(CODING, "draw", **typed).text
        assert bench.runs.launched == ["draw_sample"]
    return root


@pytest.fixture
def study(drawn, tmp_path):
    return shutil.copytree(drawn, tmp_path / "study")


@pytest.fixture
def bench(study):
    with Workbench(study) as served:
        yield served


def at(name="1", coder="ann"):
    return f"{CODING}/judgment?{urlencode({'coder': coder, 'id': name})}"


def code(bench, page, do="save", notes=None, **values):
    typed = {f"value.{name}": value for name, value in values.items()}
    return bench.press(page, do, **typed, **({} if notes is None else {"notes": notes}))


def coding(study):
    opened = Study(study)
    return load_coding(opened, "drugs", choose_schema(opened, Cell("drugs", "default")).schema, IDS)


def give_file(study, name, content):
    (study / "gold/drugs").mkdir(parents=True, exist_ok=True)
    (study / "gold/drugs" / name).write_bytes(content.encode("cp1250"))
    return study / "gold/drugs" / name


def test_a_coders_pages_are_the_same_without_the_model_the_strata_and_other_coders(bench, study):
    def everything():
        pages = [bench.get(at(name)) for name in ["", *IDS]]
        assert {page.status for page in pages} == {200}
        loaded = {url for page in pages for url in page.tree.xpath("//@src | //link/@href")}
        assert all(url.startswith("/study/static/") for url in loaded)
        assert not any(p.tree.xpath("//mark | //script[not(@src)] | //@data-news") for p in pages)
        return [re.sub(r'name="once" value="\w+"', "", page.html) for page in pages]

    code(bench, at(coder="Łucja"), age="77", notes="A secret.")
    before = everything()
    assert "Any opiate." in before[1] and "Code the first defendant." in before[1]
    assert f"{DRUGS}/table" not in "".join(before)
    for folder in ("results", "gold"):
        shutil.rmtree(study / folder)
    rows = "".join(f"{name},1\n" for name in reversed(IDS))
    (study / "samples/drugs.csv").write_text(f"document_id,probability\n{rows}")
    assert everything() == before


def test_values_are_saved_as_typed_and_the_next_judgment_follows(bench, study):
    page = bench.press(CODING, "begin", coder=" ANN ")
    first = page.tree.findtext(".//h1")
    page = code(bench, page, notes=AWKWARD, summary=AWKWARD, witness="Abel; jr\n6.10", appealed="-")
    assert "with 2 of its fields not coded yet" in page.text and "0 of 4 coded" in page.text
    saved = {"appealed": (False,), "summary": (AWKWARD,), "witness": ("Abel; jr", "6.10")}
    assert coding(study).coders == {"ann": {first: saved}}
    shown = page.inputs("save")
    assert (shown["value.summary"], shown["notes"], shown["value.appealed"]) == (
        AWKWARD,
        AWKWARD,
        "-",
    )
    assert ",,,-," in (study / "gold/drugs/ann.csv").read_text()
    code(bench, page, summary="")
    assert "summary" not in coding(study).coders["ann"][first]
    page = bench.get(at(first))
    for done in range(4):
        assert f"{done} of 4 coded" in page.text
        page = code(bench, page, "next", **WHOLE)
    assert "You have coded all your judgments" in page.text
    assert sorted(coding(study).coders["ann"]) == IDS and not (study / "coding/earlier").exists()
    assert "ann 4 of 4 ann.csv Łucja 0 of 4 None yet" in bench.get(CODING).text


def test_bad_values_are_refused_with_their_causes_and_come_back(bench, study):
    for typed, cause in [
        ({"age": "old"}, "age: old is not a whole number"),
        ({"age": "3"}, "3 is not at least 10"),
        ({"age": ["30", "-"]}, "has both a value and"),
        ({"drug": "tea"}, "is not one of cannabis"),
        ({"age": "1" * 40_000}, "32,767 characters at most"),
    ]:
        page = code(bench, at(), "next", notes=AWKWARD, summary=AWKWARD, **typed)
        assert page.status == 400 and cause in page.text and page.text.count("Mend this") == 1
        ((name, value),) = typed.items()
        given = [v for n, v in page.form("save").form_values() if n == f"value.{name}"]
        assert given == (value if isinstance(value, list) else [value])
        assert page.inputs("save")["value.summary"] == page.inputs("save")["notes"] == AWKWARD
    assert "would drop the apostrophe" in code(bench, at(), notes="'=1").text
    assert not (study / "gold").exists()


def test_an_overtaken_save_is_refused_and_neither_side_is_lost(bench, study):
    old, other = bench.get(at()), bench.get(at("2"))
    code(bench, at(), age="40", drug="cocaine", notes="Newer.")
    page = code(bench, old, age="33", summary=AWKWARD)
    assert page.status == 400 and "Your file has: 40" in page.text
    assert coding(study).coders["ann"]["1"] == {"age": (40,), "drug": ("cocaine",)}
    assert code(bench, page).inputs("save")["notes"] == "Newer."
    both = {"age": (33,), "drug": ("cocaine",), "summary": (AWKWARD,)}
    assert code(bench, other, age="22").status == 200 and coding(study).coders["ann"]["1"] == both
    old = bench.get(at("3"))
    write_yaml(study / "mine.yaml", {"fields": FIELDS})
    page = code(bench, old, summary="Typed.")
    assert page.tree.xpath("//textarea[@name='kept']")[0].text.strip() == "summary: Typed."


def test_a_file_that_was_edited_by_hand_keeps_all_that_it_has(bench, study):
    content = "Kodowanie Ani\nID;Age;Drug;Uwagi\n001;30;3;żółć, gęś\n2;NA;tea;\n1;30;;\n9;12;;\n"
    path = give_file(study, "Ann.CSV", content)
    assert bench.get(at("2")).inputs("save")["value.drug"] == "tea"
    page = code(bench, at(), age="31", summary="6.10")
    (kept,) = study.glob("coding/earlier/*/Ann.CSV")
    assert kept.read_text("cp1250") == content and "its earlier form is kept" in page.text
    code(bench, at("2"), appealed="yes")
    assert list(path.parent.iterdir()) == [path] and len(list(kept.parents[1].iterdir())) == 1
    assert path.read_text("utf-8-sig").splitlines() == [
        "Kodowanie Ani",
        "ID,Age,Drug,Uwagi,summary,appealed",
        '001,31,3,"żółć, gęś",6.10,',
        "2,NA,tea,,,yes",
        "1,,,,,",
        "9,12,,,,",
    ]


def test_a_value_that_would_change_how_others_are_read_is_not_written(tmp_path):
    path, content = tmp_path / "ann.csv", "id;months\n1;1,5\n2;1.234\n"
    path.write_text(content)
    with pytest.raises(InputError, match="left as it was"):
        CoderCsv(path, schema_of(), IdMatcher(IDS)).save("3", {"months": (2.5,)}, None)
    assert path.read_text() == content and list(tmp_path.iterdir()) == [path]


def test_any_text_comes_back_from_a_coders_file(tmp_path):
    path, chance = tmp_path / "ann.csv", random.Random(1)
    schema = schema_of(*CODEBOOK["fields"], groups=CODEBOOK["groups"])
    pieces = [*';,|\t\n"=+-@[]#', " ", "ż", "😀", "6.10", "O'N"]
    for _ in range(60):
        text, item = (f"a{''.join(chance.choices(pieces, k=6))}z" for _ in range(2))
        name, cells = chance.choice(IDS), {"summary": (f"={text}",), "witness": (item, "B")}
        CoderCsv(path, schema, IdMatcher(IDS)).save(name, cells, text)
        file = CoderCsv(path, schema, IdMatcher(IDS))
        assert (file.coded[name], file.note(name)) == (cells, text)
        assert not file.is_laid_out_otherwise


def test_a_workbook_is_neither_changed_nor_shadowed(bench, study):
    old, book = bench.get(at()), openpyxl.Workbook()
    for row in (["document_id", *WHOLE], ["1", *WHOLE.values()]):
        book.active.append(row)
    book.save(path := give_file(study, "ANN.xlsx", ""))
    content = path.read_bytes()
    page = code(bench, old, age="50")
    assert "which the workbench never changes" in page.text and "age: 50" in page.text
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == content
    assert "1 of 4 coded" in bench.press(CODING, "begin", coder="ann").text


def test_a_name_or_an_id_that_does_not_fit_is_refused(bench, study):
    give_file(study, "ann.csv", "document_id,age\n1,secret\n")
    assert "Unreadable" in bench.get(CODING).text and "secret" not in bench.get(CODING).html
    for name, cause in [
        ("../ben", "can't be a name"),
        ("ann-copy", "taken for a copy"),
        ("ben", "Nothing is dealt to ben"),
        ("ann", "secret is not a whole number"),
    ]:
        page = bench.press(CODING, "begin", coder=name)
        assert cause in page.text and page.inputs("begin")["coder"] == name
    assert bench.get(at("5", "Łucja")).status == 404


def test_a_sample_is_added_to_and_a_failed_draw_keeps_its_form(bench):
    assert "must be a whole number" in bench.press(CODING, "enlarge", size="many").text
    page = bench.press(CODING, "enlarge", size="2", coders="ben")
    assert "can only grow" in page.text and "--" not in page.text
    assert page.inputs("enlarge")["coders"] == "ben"
    assert "ben 0 of 4" in bench.press(page, "enlarge", size="").text


def test_the_home_page_counts_what_is_left_to_code_and_to_settle(bench, study):
    def home():
        tree = bench.get("/study").tree
        return tree.xpath(
            "//a[@href=$to]/small/text() | //p[@class='next-step']/a/text()", to=CODING
        )

    def coded(count, age=21):
        rows = "".join(f"{name},{age},heroin,-,-,Abel\n" for name in IDS[:count])
        return f"document_id,{','.join(WHOLE)}\n{rows}"

    give_file(study, "ann.csv", coded(4))
    assert home() == ["4 to code", "Code the sample"]
    give_file(study, "Łucja.csv", coded(3))
    assert home() == ["1 to code", "Code the sample"]
    give_file(study, "Łucja.csv", coded(4, age=30))
    assert home() == ["4 to settle", "Settle the disputes"]
    give_file(study, "Łucja.csv", coded(4))
    assert home() == ["Ready", "Build an analysis"]
    bench.press(RESULTS, "score")
    write_yaml(study / "mine.yaml", CODEBOOK | {"instructions": "Code the last defendant."})
    assert home() == ["Outdated", "Update the table"]


def test_disputes_are_ruled_on_and_outdate_the_figures(bench, study):
    assert "There is no dispute" in bench.get(DISPUTES).text
    assert "Nobody has coded a judgment yet" in bench.get(RESULTS).text
    give_file(study, "ann.csv", "document_id,age,notes\n1,21,Para 2.\n2,22,\n3,-,\n")
    give_file(study, "ben.csv", "document_id,age\n1,31\n2,22\n3,33\n")
    assert "Among coders: ann, ben" in bench.press(RESULTS, "compare").text
    assert "100.0%of the values" in bench.press(RESULTS, "score").text

    first = bench.get(DISPUTES, id="1", field="age")
    assert "aged 21" in first.text and "Note by ann: Para 2." in first.text
    assert "Give your name" in bench.press(first, "take_2").text
    page = bench.press(first, "take_2", by="Cy", reason=AWKWARD)
    assert page.tree.findtext(".//h1") == "3" and page.inputs("rule")["by"] == "Cy"
    late = bench.press(first, "rule", by="Di", reason="Mine.", **{"value.age": "40"})
    assert "have changed since you saw them" in late.text and "Cy ruled 31" in late.text
    assert (late.inputs("rule")["value.age"], late.inputs("rule")["reason"]) == ("40", "Mine.")
    assert "is not a whole number" in bench.press(page, "rule", **{"value.age": "x"}).text
    assert "0open2settled" in bench.press(page, "rule", **{"value.age": "23"}).text
    rulings = read_rulings(study / "rulings/drugs.csv")
    assert [(each.value, each.reason) for each in rulings] == [("31", AWKWARD), ("23", "")]

    page = bench.get(RESULTS)
    assert "The accuracy is outdated" in page.text and "%" not in page.text
    assert "66.7%of the values" in bench.press(page, "score").text
    assert bench.runs.launched == ["measure_reliability", "score_table", "score_table"]
    assert "1 open" in bench.press(f"{DISPUTES}?id=1&field=age", "withdraw").text
    give_file(study, "ben.csv", "document_id,age\n1,21\n3,-\n")
    assert "no longer differ" in (page := bench.get(DISPUTES)).text
    assert "no longer differ" not in bench.press(page, "withdraw").text


def test_in_a_browser(bench, study):
    give_file(study, "Łucja.csv", "document_id,age\n" + "".join(f"{name},50\n" for name in IDS))
    with browser_page() as page:
        page.goto(bench.url + CODING)
        assert_presentable(page)
        page.get_by_label("Your name").fill("ann")
        page.keyboard.press("Enter")
        page.get_by_label("Not stated").first.check()
        page.get_by_label("age", exact=True).fill("19")
        for key in ("Tab", "Tab", "ArrowDown"):
            page.keyboard.press(key)
        assert_presentable(page)
        page.get_by_role("button", name="Save and go").press("Enter")
        page.get_by_text("not coded yet").wait_for()
        ((name, saved),) = coding(study).coders["ann"].items()
        assert saved == {"age": (19,), "drug": ("cannabis",)}

        page.goto(f"{bench.url}{DISPUTES}?{urlencode({'id': name, 'field': 'age'})}")
        page.get_by_label("Your name").fill("Cy")
        assert_presentable(page)
        page.keyboard.press("Tab")
        page.keyboard.press("2")
        page.get_by_text("Ruled on").wait_for()
        for button in ("compare", "score"):
            bench.press(RESULTS, button)
        page.goto(bench.url + RESULTS)
        assert "of the values" in page.inner_text("main")
        assert_presentable(page)
    assert coding(study).gold.rows[name]["age"] == (50,)
