"""Problems and backbones as Dagster partitions."""

from collections.abc import Iterable

import dagster as dg

from schematize_dagster.study.cells import Cell

PROBLEMS = dg.DynamicPartitionsDefinition(name="problem")
BACKBONES = dg.DynamicPartitionsDefinition(name="backbone")
CELLS = dg.MultiPartitionsDefinition({"problem": PROBLEMS, "backbone": BACKBONES})


def partition_key(owner: Cell | str) -> str:
    if isinstance(owner, Cell):
        return dg.MultiPartitionKey({"problem": owner.problem, "backbone": owner.backbone_key})
    return owner


def cell_of(key: str) -> Cell:
    # Dagster joins the dimensions in the order of their names.
    backbone_key, _, problem = key.partition("|")
    return Cell.from_keys(problem, backbone_key)


def owner_of(key: str) -> Cell | str:
    return cell_of(key) if "|" in key else key


def register_partitions(instance: dg.DagsterInstance, owners: Iterable[Cell | str]) -> None:
    keys: dict[str, dict[str, None]] = {"problem": {}, "backbone": {}}
    for owner in owners:
        keys["problem"][owner.problem if isinstance(owner, Cell) else owner] = None
        if isinstance(owner, Cell):
            keys["backbone"][owner.backbone_key] = None
    for dimension, names in keys.items():
        instance.add_dynamic_partitions(dimension, list(names))
