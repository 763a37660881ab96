"""`schematize.yaml`."""

from pydantic import Field, ValidationInfo, field_validator

from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.evaluation.settings import EvaluationSettings
from schematize_dagster.files.yaml_records import unknown_name
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.method.variants import BUILT_IN_VARIANTS, FULL, VARIANT_SETS, Overrides
from schematize_dagster.records import FormatOne, Record, added_later
from schematize_dagster.study.cluster_settings import ClusterSettings
from schematize_dagster.study.names import Name
from schematize_dagster.tuning.settings import TuningSettings

DEFAULT_SCHEDULE = "0 2 * * *"


class StudySettings(Record):
    format: FormatOne = 1
    backbones: dict[Name, BackboneSettings] = Field(min_length=1)
    interviewer: str | None = None
    judge: str | None = None
    corpora: dict[Name, CorpusSettings] = Field(default_factory=dict)
    method: MethodSettings = MethodSettings()
    variants: dict[Name, MethodSettings] = Field(default_factory=dict)
    evaluation: EvaluationSettings = EvaluationSettings()
    tuning: TuningSettings = TuningSettings()
    budget_usd: float | None = Field(default=None, ge=0)
    schedule: str | None = DEFAULT_SCHEDULE
    runs_per_provider: int = Field(default=8, ge=1, le=64)
    cluster: ClusterSettings | None = None
    # What every reader of the study should be told, such as that its judgments are fictional.
    notice: str | None = added_later(None)

    @field_validator("variants")
    @classmethod
    def _names_are_free(cls, variants: dict[str, MethodSettings]) -> dict[str, MethodSettings]:
        if taken := sorted(variants.keys() & {FULL, *VARIANT_SETS, *BUILT_IN_VARIANTS}):
            raise ValueError(f"`{taken[0]}` is a built-in variant; choose another name")
        return variants

    @field_validator("interviewer", "judge")
    @classmethod
    def _is_a_backbone(cls, name: str | None, info: ValidationInfo) -> str | None:
        backbones = info.data.get("backbones")
        if name is not None and backbones and name not in backbones:
            raise ValueError(unknown_name("backbone", name, backbones))
        return name

    @field_validator("tuning")
    @classmethod
    def _reflector_is_a_backbone(
        cls, tuning: TuningSettings, info: ValidationInfo
    ) -> TuningSettings:
        cls._is_a_backbone(tuning.reflector, info)
        return tuning

    @property
    def interviewer_name(self) -> str:
        return self.interviewer or next(iter(self.backbones))

    @property
    def judge_name(self) -> str:
        return self.judge or next(iter(self.backbones))

    @property
    def all_variants(self) -> dict[str, Overrides]:
        own = {name: given.model_dump(exclude_unset=True) for name, given in self.variants.items()}
        return BUILT_IN_VARIANTS | own
