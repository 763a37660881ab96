"""Small corpora in every format. The judgments are fictional and model-written."""

# ruff: noqa: E501

import csv
import gzip
import json
import zipfile

from schematize_dagster.corpus.opening import open_corpus
from schematize_dagster.corpus.settings import CorpusSettings

_COLUMNS = ("id", "court", "date", "amount", "judges", "text")
ROWS = [
    dict(zip(_COLUMNS, values, strict=True))
    for values in [
        ("0010", "Sąd Okręgowy", "2014-04-24", 1200, ["Żak", "Bąk"], "Powódka żąda zapłaty za błąd lekarza."),
        ("0002", "Sąd Rejonowy", "2013-12-31", 30, ["Bąk"], "Oskarżony posiadał marihuanę; marihuanę, \"dla siebie\"."),
        ("0031", "Sąd Okręgowy w Łodzi", "2015-01-01", 500, ["Król"], "Oskarżony sprzedawał marihuanę pod szkołą.\nWyrok utrzymano w mocy."),
        ("0004", "Sąd Okręgowy", "2014-12-31", 75, ["Żak"], "Pozwany naruszył dobra osobiste sąsiada."),
    ]
]  # fmt: skip


def open_at(root, progress=lambda message: None, **settings):
    return open_corpus(CorpusSettings(**settings), root, root / ".index", progress)


def found_ids(retriever, query, top=10, filters=None):
    return [hit.document.id for hit in retriever.search(query, top, filters)]


def write_files(folder, texts):
    for name, content in texts.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_table(path, rows=ROWS):
    """In the format that the name says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    grid = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    match path.suffix:
        case ".jsonl":
            path.write_bytes(lines)
        case ".gz":
            path.write_bytes(gzip.compress(lines))
        case ".json":
            path.write_text(json.dumps(rows, indent=2))
        case ".csv" | ".tsv":
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(grid)
        case ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
        case ".xlsx":
            write_workbook(path, {"Data": grid})
    return path


def write_workbook(path, sheets):
    from openpyxl import Workbook

    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def write_pdf(path, lines, password=None):
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    page = writer.add_blank_page(600, 800)
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = named(Font=named(F1=font))
    content = StreamObject()
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    content.set_data(f"BT /F1 12 Tf 14 TL 50 700 Td {shown} ET".encode())
    page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(path)


def write_docx(path, body, footnote, as_word_does=True):
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    word = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    word += f' xmlns:r="{office}"' if as_word_does else ""

    def relation(kind, target):
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="r1" Type="{office}/{kind}" Target="{target}"/></Relationships>'
        )

    parts = {
        "_rels/.rels": relation("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": relation("footnotes", "footnotes.xml"),
        "word/document.xml": f"<w:document {word}><w:body><w:p><w:r><w:t>{body}</w:t></w:r>"
        '<w:r><w:footnoteReference w:id="1"/></w:r></w:p></w:body></w:document>',
        "word/footnotes.xml": f'<w:footnotes {word}><w:footnote w:id="1"><w:p><w:r>'
        f"<w:t>{footnote}</w:t></w:r></w:p></w:footnote></w:footnotes>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
