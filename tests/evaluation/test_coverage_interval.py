import pytest

from schematize_dagster.evaluation.coverage import ExpertScore, coverage_interval
from schematize_dagster.evaluation.verdicts import CoverageAssessment


@pytest.mark.parametrize(("is_covered", "bounds"), [(True, (0.676, 1)), (False, (0, 0.324))])
def test_eight_like_verdicts_do_not_claim_certainty(is_covered, bounds):
    verdicts = [CoverageAssessment(is_covered=is_covered, confidence="high")] * 8
    interval = coverage_interval([ExpertScore.of("judge", verdicts)])
    assert interval == pytest.approx(bounds, abs=0.001)
