"""The metadata columns that a table of these documents would have, before there is one."""

from collections import defaultdict
from collections.abc import Iterable

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.exports.analysis import Analysis as AnalysisTable
from schematize_dagster.exports.metadata import Metadata
from schematize_dagster.findings.proposals import CorpusColumns
from schematize_dagster.findings.specification import MAX_CATEGORIES
from schematize_dagster.schema.model import FieldType, Schema


def corpus_columns(documents: Iterable[Document], schema: Schema) -> CorpusColumns:
    metadata, total = Metadata(), 0
    distinct: dict[str, set[int]] = defaultdict(set)
    for document in documents:
        total += 1
        for key, text in metadata.add(document).items():
            if text and len(distinct[key]) <= MAX_CATEGORIES:
                distinct[key].add(hash(str(text)))
    types, unfit = {}, {}
    for key, column in AnalysisTable(schema, metadata).corpus_columns.items():
        types[column.name] = None if column.multiple else column.type_
        if column.multiple:
            unfit[column.name] = "holds lists"
        elif flaw := flaw_of(column.type_, len(distinct[key]), total):
            unfit[column.name] = flaw
    return CorpusColumns(types=types, unfit=unfit)


def flaw_of(type_: FieldType, values: int, documents: int) -> str | None:
    """Why a column with that many different values is of no use in an analysis, if so."""
    if values < 2:
        return "is the same in all documents that have it"
    if type_ == "string" and values > min(MAX_CATEGORIES, documents - 1):
        return "has too many values to compare"
    return None
