"""Where values are kept between runs."""

from collections.abc import Mapping
from typing import Any, Protocol


class ValueStore(Protocol):
    """JSON values by key, in scopes. Safe to share between threads."""

    def get(self, scope: str) -> dict[str, Any]: ...

    def put(self, scope: str, items: Mapping[str, Any]) -> None: ...
