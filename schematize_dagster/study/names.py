"""The rule for names of problems, backbones and variants, which become folders and keys."""

import re
from typing import Annotated

from pydantic import AfterValidator

MAX_LENGTH = 80
_NAME = re.compile(r"\w[\w.]*(-[\w.]+)*")


def check_name(name: str) -> str:
    if len(name) > MAX_LENGTH or not _NAME.fullmatch(name):
        raise ValueError(
            f"`{name[:MAX_LENGTH]}` can't be a name. Use up to {MAX_LENGTH} letters, digits, "
            "`.`, `_` and single `-`, starting with a letter or a digit"
        )
    return name


Name = Annotated[str, AfterValidator(check_name)]
