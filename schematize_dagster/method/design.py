"""A schema in the making, with the rounds that made it."""

from typing import Literal

from schematize_dagster.extraction.values import Trial
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.trials import stated_in
from schematize_dagster.records import Record, added_later
from schematize_dagster.schema.edits import Change
from schematize_dagster.schema.model import Schema

Stage = Literal["cbr", "dgr"]


class Round(Record):
    stage: Stage
    number: int
    findings: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    trials: tuple[Trial, ...] = ()
    result: Schema
    # The held-back questions that it tried the schema on, and those that it found no answer to.
    questions: tuple[str, ...] = added_later(())
    unanswerable: tuple[str, ...] = added_later(())
    # Words by which the next round's documents are chosen.
    look_for: tuple[str, ...] = added_later(())

    @property
    def title(self) -> str:
        return f"{self.stage.upper()} round {self.number}"

    @property
    def is_grounded(self) -> bool:
        return any(trial.relevant for trial in self.trials)

    @property
    def is_satisfied(self) -> bool:
        """Whether the round looked, and found nothing to mend."""
        has_looked = self.stage == "cbr" or self.is_grounded
        return has_looked and not self.findings and not self.changes


class Design(Record):
    brief: Brief
    draft: Schema
    rounds: tuple[Round, ...] = ()
    warnings: tuple[str, ...] = ()
    # Imagined experts' questions, which the drafter has not seen.
    held_back: tuple[str, ...] = added_later(())

    @property
    def current(self) -> Schema:
        return self.rounds[-1].result if self.rounds else self.draft

    @property
    def schemas_by_round(self) -> dict[str, Schema]:
        later = {f"{round_.stage}_{round_.number}": round_.result for round_ in self.rounds}
        return {"draft": self.draft} | later

    @property
    def changes(self) -> list[Change]:
        return [change for round_ in self.rounds for change in round_.changes]

    @property
    def trials(self) -> list[Trial]:
        return [trial for round_ in self.rounds for trial in round_.trials]

    @property
    def unexercised(self) -> list[str]:
        """The fields to which no trial gave a value, under this name or an earlier one."""
        filled: set[str] = set()
        for round_ in self.rounds:
            filled |= {v.field for t in round_.trials if t.relevant for v in stated_in(t)}
            for edit in (change.edit for change in round_.changes if not change.dropped):
                if edit.action == "rename" and edit.targets[0] in filled:
                    filled.add(edit.fields[0].name)
        return [name for name in self.current.names if name not in filled]

    @property
    def fields_lost(self) -> int:
        return sum(change.fields_lost for change in self.changes)

    @property
    def losable_fields(self) -> int:
        """How many fields removals and merges may take over the whole run."""
        return len(self.draft.fields) // 5

    def rounds_of(self, stage: Stage) -> list[Round]:
        return [round_ for round_ in self.rounds if round_.stage == stage]

    def wants_round(self, stage: Stage, limits: tuple[int, int]) -> bool:
        """Rounds up to the minimum always run; later ones only while there are findings."""
        done, (least, most) = self.rounds_of(stage), limits
        if len(done) >= most:
            return False
        return len(done) < least or not done or not done[-1].is_satisfied

    def after(self, round_: Round) -> "Design":
        return self.model_copy(update={"rounds": (*self.rounds, round_)})

    def warning(self, message: str) -> "Design":
        return self.model_copy(update={"warnings": (*self.warnings, message)})
