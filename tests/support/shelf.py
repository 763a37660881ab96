"""A corpus in memory, whose every search finds all that it holds, in order."""

from schematize_dagster.corpus.retriever import Document, Hit, Retriever
from tests.support.studies import judgments


class Shelf(Retriever):
    def __init__(self, count=8, held=None):
        self.held = held or [Document(**judgment) for judgment in judgments(count)]

    def search(self, query, top=10, filters=None):
        return [Hit(document, 1 / rank) for rank, document in enumerate(self.held[:top], 1)]

    def documents(self, filters=None):
        return iter(self.held)
