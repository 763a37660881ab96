import csv

import pytest
import yaml
from openpyxl import Workbook, load_workbook

from schematize_dagster.errors import InputError
from schematize_dagster.evaluation.expert_sheet import write_expert_sheet
from schematize_dagster.evaluation.question_files import MAX_QUESTIONS, read_questions
from schematize_dagster.method.pdh import Exchange, Turn

A, B, C = QUESTIONS = (
    "Ile lat miał oskarżony?",
    "Was it sold, or given away?",
    "Penalty: how long?",
)
EXCHANGE = Exchange(
    request="=1+1, or: do the young get lighter sentences?\x07",
    turns=(Turn(question="1. Convictions only?\n2. Which years?", answer="Yes. " * 900),),
)

SAVED = {
    "clean.yaml": f"questions:\n  - {A}\n  - {B}\n  - '{C}'\n",
    "unquoted.yml": f"expert: Ann\nQuestions:\n- {A}\n-\n- {B}\n- {C}\n",
    "bare.yaml": f"- 1. {A}\n- 2. {B}\n- 3. {C}\n",
    "records.yaml": f"questions:\n- {{id: 1, question: '{A}'}}\n- text: {B}\n- question: '{C}'\n",
    "sections.yaml": f"questions:\n  Person:\n  - {A}\n  Act:\n  - {B}\n  - {C}\n",
    "block.yaml": f"questions: |\n  {A}\n  {B}\n  {C}\n",
    "list.json": f'["{A}", "{B}", "{C}"]',
    "clean.txt": f"{A}\n\n{B}  \n{C}",
    "numbered.TXT": f"Ann's list\n\n1. {A}\n2){B}\nSentence\n(3) {C}\n4.\n",
    "bullets.txt": f"About the person:\n• {A}\n- {B}\n*\t{C}\n",
    "wrapped.txt": f"My list\nIle lat miał\noskarżony?\nWas it sold,\n  or given away?\n{C}\n",
    "notes.md": f"# Questions\n\n- {A}\n- {B}\n\n---\n- {C}\n",
    "headed.csv": f'Question\n{A}\n"{B}"\n{C}\n',
    "unquoted.csv": f"question\n{A}\n{B}\n{C}\n",
    "bare.csv": f"{A}\n{B}\n{C}\n",
    "other_header.csv": f'item\n{A}\n"{B}"\n{C}\n',
    "polish.csv": f"Pytania;;\nLp.;Treść pytania;Uwagi\n1;{A};Czy to ważne?\n;;\n2;{B};\n3;{C};\n",
    "numbers.csv": f'1,{A}\n2,"{B}"\n3,{C}\n',
    "split.csv": f"no,question\n1,{A}\n2,{B}\n3,{C}\n",
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1250"])
def test_files_as_people_save_them_give_the_same_questions(tmp_path, name, encoding):
    (tmp_path / name).write_text(SAVED[name], encoding, newline="\r\n")
    assert read_questions(tmp_path / name) == QUESTIONS


@pytest.mark.parametrize(
    "lines",
    [
        ["age of the defendant", "length of the sentence"],
        ["Age of the defendant", "Which court?"],
        ["Which court?", "State the defendant's age.", "1.5 g or more?", "Which court?"],
    ],
)
def test_a_question_needs_no_question_mark(tmp_path, lines):
    (tmp_path / "ann.txt").write_text("\n".join(lines))
    assert list(read_questions(tmp_path / "ann.txt")) == lines


def test_a_column_of_row_numbers_holds_no_question(tmp_path):
    (tmp_path / "ann.csv").write_text("no\n1\n2\n3\n")
    assert read_questions(tmp_path / "ann.csv") == ()


def test_a_line_taken_for_a_heading_is_named(tmp_path):
    (tmp_path / "ann.txt").write_text(SAVED["bullets.txt"])
    warnings = []
    read_questions(tmp_path / "ann.txt", warnings.append)
    assert len(warnings) == 1 and "About the person" in warnings[0]


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = Workbook()
    book.active.append(["Author", "Ann"])
    sheet = book.create_sheet("questions")
    for row in [["Drug study"], [], ["No", "Question"], *enumerate(QUESTIONS, 1)]:
        sheet.append(row)
    book.save(tmp_path / "ann.xlsx")
    assert read_questions(tmp_path / "ann.xlsx") == QUESTIONS


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("ann.yaml", "qestions:\n- A?", "`questions` is missing"),
        ("ann.yaml", "questions:\n  Who?\n  When?", "run together"),
        ("ann.yaml", "questions: [", "not valid YAML"),
        ("ann.pdf", "Who?", "Save it as"),
        ("ann.xlsx", "Who?", "xlsx"),
        ("ann.txt", "Who?\n" * (MAX_QUESTIONS + 1), "limit"),
        ("ann.csv", "Who?\n" * 20_000, "limit"),
        ("ann.txt", "Who " * 2000, "longer than"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_file_is_named_with_its_cure(tmp_path, name, text, complaint):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=complaint) as raised:
        read_questions(tmp_path / name)
    assert name in str(raised.value)


def test_the_papers_files_are_read_whole(shared_data):
    paths = sorted(shared_data.glob("paper/questions/pl_age/*.yaml"))
    assert len(paths) == 3
    for path in paths:
        written = yaml.safe_load(path.read_text("utf-8"))["questions"]
        assert list(read_questions(path)) == [" ".join(text.split()) for text in written]


@pytest.mark.parametrize("language", ["en", "pl", "de", None])
def test_a_text_sheet_is_read_back(tmp_path, language):
    path = tmp_path / "sheet.txt"
    write_expert_sheet(path, EXCHANGE, language)
    assert "Which years?" in path.read_text("utf-8")
    assert read_questions(path) == ()
    path.write_text(path.read_text("utf-8") + "\n".join(QUESTIONS), "utf-8")
    assert read_questions(path) == QUESTIONS


@pytest.mark.parametrize("language", ["en", "pl"])
def test_an_excel_sheet_is_read_back_even_when_saved_as_csv(tmp_path, language):
    path = tmp_path / "sheet.xlsx"
    write_expert_sheet(path, EXCHANGE, language)
    assert read_questions(path) == ()
    book = load_workbook(path)
    assert not any(cell.data_type == "f" for row in book.active for cell in row)
    numbered = [row for row in book.active if str(row[0].value).isdigit()]
    for row, question in zip(numbered, QUESTIONS, strict=False):
        row[1].value = question
    book.save(path)
    with (tmp_path / "sheet.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows(book.active.values)
    assert read_questions(path) == read_questions(tmp_path / "sheet.csv") == QUESTIONS
