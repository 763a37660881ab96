"""The built-in variants: named overrides of the method's settings."""

from itertools import product
from typing import Any

Overrides = dict[str, Any]

# Stands for the method as the study sets it, where variants are listed.
FULL = "full"

_NO_PDH: Overrides = {"pdh": False}
_NO_CBR: Overrides = {"cbr_rounds": (0, 0)}
_NO_DGR: Overrides = {"dgr_rounds": (0, 0)}

BASELINES: dict[str, Overrides] = {
    drafter + ("-pdh" if pdh else ""): {"drafter": drafter, "pdh": pdh} | _NO_CBR | _NO_DGR
    for drafter, pdh in product(("vanilla", "schematiq"), (False, True))
}
ABLATIONS: dict[str, Overrides] = {
    "no-pdh": _NO_PDH,
    "no-cbr": _NO_CBR,
    "no-dgr": _NO_DGR,
    "no-pdh-cbr": _NO_PDH | _NO_CBR,
    "no-pdh-dgr": _NO_PDH | _NO_DGR,
    "no-cbr-dgr": _NO_CBR | _NO_DGR,
    "vanilla": BASELINES["vanilla"],
}
_GRID_ROUNDS = list(product((1, 2), (2, 3, 4)))
GRID: dict[str, Overrides] = {
    f"grid-cbr{cbr[0]}.{cbr[1]}-dgr{dgr[0]}.{dgr[1]}-docs{documents}": {
        "cbr_rounds": cbr,
        "dgr_rounds": dgr,
        "documents_per_round": documents,
    }
    for cbr, dgr, documents in product(_GRID_ROUNDS, _GRID_ROUNDS, (1, 2, 3))
}
REPEATS: dict[str, Overrides] = {f"repeat-{number}": {"repeat": number} for number in (1, 2, 3, 4)}

VARIANT_SETS = {"baselines": BASELINES, "ablations": ABLATIONS, "grid": GRID, "repeats": REPEATS}
BUILT_IN_VARIANTS = BASELINES | ABLATIONS | GRID | REPEATS
