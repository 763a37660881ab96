import pytest

from schematize_dagster.errors import InputError
from tests.support.documents import open_at, write_files, write_table, write_workbook

LONG = "word " * 60 + "end"


def opened(tmp_path, content, name="c.csv", **settings):
    return open_at(write_files(tmp_path, {name: content}), path=name, **settings)


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("Sygnatura;Treść\nI C 1/14;a\n", {}, {"I C 1/14": "a"}),
        ("saos_id,Document ID,Full Text\n7,01,a\n", {}, {"01": "a"}),
        (
            f"ref,day,ruling\n01,2014-01-01,{LONG}\n02,2015-01-01,{LONG}",
            {},
            {"01": LONG, "02": LONG},
        ),
        ("court,text\nX,a\nX,b\n", {}, {"1": "a", "2": "b"}),
        (",id,text\n0,01,a\n", {}, {"01": "a"}),
        ("id,text,body\n1,a,b\n", {"text_column": "Body"}, {"1": "b"}),
        ("id,text\n7,a\n7,b\n", {"id_column": "row_number"}, {"1": "a", "2": "b"}),
    ],
)
def test_the_id_and_the_text_are_found(tmp_path, content, settings, expected):
    documents = opened(tmp_path, content, **settings).documents()
    assert {document.id: document.text for document in documents} == expected


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("id,text,full_text\n1,a,b\n", {}, "set `text_column` to one of: text, full_text"),
        (f"id,facts,reasons\n1,{LONG},{LONG}\n", {}, "`text_column` to one of: facts, reasons"),
        ("case_id,saos_id,text\n1,2,a\n", {}, "`id_column` to one of: case_id, saos_id"),
        ("id,text\n1,a\n", {"id_column": "ref"}, "no column `ref`"),
        ("id,text\n", {}, "no rows of data"),
        ("", {}, "no rows of data"),
    ],
)
def test_what_is_unclear_is_asked_for(tmp_path, content, settings, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, content, **settings)


def test_faulty_rows_are_reported_by_number_and_the_rest_go_on(tmp_path):
    lines = ['{"id": 1, "text": "first"}', "{cut", '{"id": "1", "text": "again"}', '{"id": 2}']
    retriever = opened(tmp_path, "\n".join([*lines, '{"text": "no id"}']), "c.jsonl")
    assert [document.text for document in retriever.documents()] == ["first"]
    assert retriever.search("again") == []
    reasons = {item.name: item.reason for item in retriever.skipped}
    assert "not valid JSON" in reasons.pop("c.jsonl, row 2")
    assert reasons == {
        "c.jsonl, row 3": "duplicate id `1`, first used in c.jsonl, row 1",
        "c.jsonl, row 4": "its `text` is empty (id 2)",
        "c.jsonl, row 5": "its `id` is empty",
    }


def test_a_text_that_excel_cut_is_kept_and_reported(tmp_path):
    write_table(tmp_path / "c.xlsx", [{"id": "1", "text": "long" * 10_000}])
    retriever = open_at(tmp_path, path="c.xlsx")
    assert retriever.ids() == ["1"]
    assert [item.name for item in retriever.skipped] == ["the end of c.xlsx, row 2"]


def test_a_sheet_that_is_not_read_is_reported(tmp_path):
    sheets = {year: [["id", "text"], [year, "a"]] for year in ("2014", "2015")}
    write_workbook(tmp_path / "c.xlsx", {**sheets, "Empty": []})
    assert [item.name for item in open_at(tmp_path, path="c.xlsx").skipped] == [
        "c.xlsx, sheet 2015"
    ]
    chosen = open_at(tmp_path, path="c.xlsx", sheet="2015")
    assert (chosen.ids(), chosen.skipped) == (["2015"], [])


def test_a_duplicate_takes_over_when_the_first_goes(tmp_path):
    write_files(tmp_path / "c", {"a.csv": "id,text\n1,first\n", "b.csv": "id,text\n1,second\n"})
    assert open_at(tmp_path, path="c").get("1").text == "first"
    (tmp_path / "c" / "a.csv").unlink()
    retriever = open_at(tmp_path, path="c")
    assert retriever.search("second")[0].document.id == "1"
    assert not retriever.skipped
