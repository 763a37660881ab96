"""The study's models, as a resource."""

from schematize_dagster.llm.client import Client
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.services import open_model


class LLMResource(StudyResource):
    """The study's backbones, behind its call cache, ledger and budget."""

    def backbone(self, cell: Cell) -> Client:
        return self.model(cell.backbone, cell, repeat=self.open().method(cell).repeat)

    def interviewer(self, problem: str) -> Client:
        return self.model(self.open().settings.interviewer_name, problem)

    def judge(self, owner: Cell | str = "") -> Client:
        return self.model(self.open().settings.judge_name, owner)

    def model(self, backbone: str, owner: Cell | str = "", repeat: int = 0) -> Client:
        """Any backbone, with its calls booked to `owner`: a cell, or a problem's name."""
        return open_model(
            self.open(), backbone, owner, repeat=repeat, run_id=self._run_id, progress=self.progress
        )
