"""A corpus that is not brought up to date as a whole for the sake of one document."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from schematize_dagster.corpus.retriever import Document, Filters, Hit, Retriever, Skipped


class OnDemandRetriever(Retriever):
    """Opens the whole corpus for anything that `unchanged` can't answer."""

    def __init__(
        self, unchanged: Callable[[str], Document | None], open_whole: Callable[[], Retriever]
    ) -> None:
        self._unchanged, self._open_whole = unchanged, open_whole

    @cached_property
    def _whole(self) -> Retriever:
        return self._open_whole()

    @property
    def skipped(self) -> Sequence[Skipped]:  # type: ignore[override]
        return self._whole.skipped

    def search(self, query: str, top: int = 10, filters: Filters | None = None) -> list[Hit]:
        return self._whole.search(query, top, filters)

    def documents(self, filters: Filters | None = None) -> Iterator[Document]:
        return self._whole.documents(filters)

    def ids(self, filters: Filters | None = None) -> list[str]:
        return self._whole.ids(filters)

    def get(self, document_id: str) -> Document | None:
        return self._unchanged(document_id) or self._whole.get(document_id)

    def prepare_search(self) -> None:
        self._whole.prepare_search()

    def close(self) -> None:
        if "_whole" in vars(self):
            self._whole.close()
