import csv
import datetime
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.errors import InputError
from schematize_dagster.files.tables import read_records, read_rows
from tests.support.documents import write_files, write_workbook

CLEAN = 'id,text\n007,"Sąd, żąda"\n008,b\n'
EXPECTED = [{"id": "007", "text": "Sąd, żąda"}, {"id": "008", "text": "b"}]
OBJECTS = '{"ID": "007", "text": "Sąd, żąda"}', '{"text": "b", "id": "008"}'


def values(tmp_path, name, content, **options):
    write_files(tmp_path, {name: content})
    return [record.values for record in read_records(tmp_path / name, **options)]


@pytest.mark.parametrize("expected", [(), ("id",), ("id", "text")])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.CSV", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", CLEAN.encode("cp1250")),
        ("a.txt", "id\ttext\n007\tSąd, żąda\n008\tb".encode("utf-16")),
        ("a.csv", "ID ;Text;\n007;Sąd, żąda;\n\n;;\n  \n008;b;\n"),
        ("a.csv", "sep=|\nid|text\n007|Sąd, żąda\n008|b\n"),
        ("a.csv", 'id, text\n007, "Sąd, żąda"\n008, b\n'),
        ("a.csv", f"Judgments of 2014,\n\n{CLEAN}"),
        ("a.csv", "Judgments, 2014\n\nid;text\n007;Sąd, żąda\n008;b\n"),
        ("a.csv", f"```csv\n{CLEAN}id,text\n```\n"),
        ("a.jsonl", "\n\n".join(OBJECTS).encode("utf-16")),
        ("a.jsonl", f"[{', '.join(OBJECTS)}]"),
        ("a.json", "\n".join(OBJECTS)),
        ("a.json", f'{{"total": 2, "items": [{", ".join(OBJECTS)}]}}'),
        ("a.json", '{"007": {"text": "Sąd, żąda"}, "008": {"text": "b"}}'),
        ("a.json", '{"id": {"0": "007", "1": "008"}, "text": {"0": "Sąd, żąda", "1": "b"}}'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, content, expected):
    assert values(tmp_path, name, content, expected=expected) == EXPECTED


def test_expected_names_tell_the_header_from_details_as_wide_as_it(tmp_path):
    assert values(tmp_path, "a.csv", f"Exported,today\n{CLEAN}", expected=["id"]) == EXPECTED


@pytest.mark.parametrize("size", [200_000, 2_000_000])
def test_a_huge_cell_stays_whole(tmp_path, size):
    text = ("one, two; three\n" * size)[: size - 1] + "."
    assert values(tmp_path, "a.csv", f'id;text\n1;"{text}"\n') == [{"id": "1", "text": text}]


@pytest.mark.parametrize(
    "lines",
    [
        ["Czy sąd uznał, że doszło do błędu?", "Czy ustalono, kto zawinił?"],
        ["question", "Was it sold, or given away?", "Was it over 1,000 euros?", "Who; when?"],
        ["Was the fine over 1,000 euros?", "How old was the defendant?"],
    ],
)
def test_a_list_of_one_column_keeps_its_commas(tmp_path, lines):
    write_files(tmp_path, {"a.csv": "\n".join(lines)})
    assert [row.cells for row in read_rows(tmp_path / "a.csv")] == [[line] for line in lines]


@given(
    st.sampled_from(",;\t"),
    st.lists(st.lists(st.text('aż,;\t"\n .', max_size=12), min_size=2, max_size=2), max_size=6),
)
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, separator, rows):
    rows = [[f"{n:03}", *cells] for n, cells in enumerate(rows)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["id", "a", "b"], *rows])
    read = values(tmp_path_factory.mktemp("t"), "a.csv", file.getvalue(), expected=["id"])
    assert [list(row.values()) for row in read] == [[cell.strip() for cell in row] for row in rows]


def test_json_numbers_keep_their_spelling_and_objects_get_dotted_keys(tmp_path):
    line = '{"id": 12345678901234567890, "Court": {"name": "X"}, "tags": ["ż"], "a": null}'
    assert values(tmp_path, "a.jsonl", line) == [
        {"id": "12345678901234567890", "court.name": "X", "tags": '["ż"]', "a": ""}
    ]


def test_excel_cells_read_as_they_are_shown(tmp_path):
    from openpyxl import load_workbook

    table = [["Title"], [], ["id", "day", "n"], [42, datetime.date(2014, 1, 31), 3.0]]
    path = write_workbook(tmp_path / "a.xlsx", {"Cover": [["Read me"]], "Data": table})
    workbook = load_workbook(path)
    workbook["Data"]["A4"].number_format = "0000"
    workbook.save(path)
    (record,) = read_records(path)
    assert (record.number, record.values) == (4, {"id": "0042", "day": "2014-01-31", "n": "3"})
    assert [row.cells for row in read_rows(path, sheet="cover")] == [["Read me"]]
    with pytest.raises(InputError, match="one of: Cover, Data"):
        list(read_rows(path, sheet="Other"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,a\n\n2,b,c\n3,d\n", "row 4: it has 3 cells"),
        ("a.csv", "id,text\n1,a,b\n2,c,d\n", "row 2: it has 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "opened in row 2 is never closed"),
        ("a.csv", "id,Text,text\n1,a,b\n", "2 columns named `text`"),
        ("a.jsonl", '{"id": 1}\n{"id": \n', "row 2: it is not valid JSON"),
        ("a.json", '[\n{"id": 1,}]', "line 2"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", "[[1]]", "not a plain JSON object"),
        ("a.xls", "x", "Save it as .xlsx"),
        ("a.xlsx", "x", "encrypted, broken"),
        ("a.parquet", "x", "broken Parquet"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_names_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        values(tmp_path, name, content, expected=["id"])
