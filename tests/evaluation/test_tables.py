import pytest

from schematize_dagster.evaluation.leaderboard import Entry, Leaderboard
from schematize_dagster.evaluation.results import Cost, CoverageResult, JudgeInfo, RoundScore
from schematize_dagster.evaluation.tables import build_tables, flattened
from schematize_dagster.reports.plots import draw_plots

POINT = "grid-cbr1.2-dgr2.3-docs3"


def entry(problem, variant, coverage, dollars=1.0, **rounds):
    def score(share):
        return {
            "coverage": share,
            "interval": (share, share),
            "field_count": 10,
            "disagreement": None,
            "experts": (),
        }

    result = CoverageResult(
        **score(coverage),
        fingerprint="",
        judge=JudgeInfo(model="judge", votes=1, is_small=False),
        generating_cost=Cost(calls=2, input_tokens=30, output_tokens=4, dollars=dollars),
        judging_cost=None,
        rounds=[RoundScore(**score(share), round=name) for name, share in rounds.items()],
    )
    return Entry(problem, "big", variant, "scored", result)


def board_of(*entries):
    problems = list(dict.fromkeys(found.problem for found in entries))
    return Leaderboard(problems, ["big", "idle"], entries, dict.fromkeys(problems))


def table(board, name):
    return [flattened(row) for row in build_tables(board)[name]]


def test_a_mean_needs_every_problem_and_zero_is_not_missing():
    board = board_of(
        *(entry("a", "full", 0.8, dollars=1), entry("b", "full", 0.6, dollars=2)),
        *(entry("a", "vanilla", 0), entry("b", "vanilla", 0, dollars=None)),
        entry("a", "schematiq", 0.9),
    )
    big, idle = table(board, "methods")
    assert (big["full"], big["full_fields"], big["usd_a_run"]) == (0.7, 10, 1.5)
    assert (big["vanilla"], big["schematiq"], idle["full"]) == (0, None, None)
    costs = {row["variant"]: (row["calls"], row["usd_a_run"]) for row in table(board, "cost")}
    assert costs == {"vanilla": (2, None), "schematiq": (None, None), "full": (2, 1.5)}
    assert table(board, "ablations") == table(board, "grid") == []


def test_a_started_set_lists_all_of_its_variants():
    shares = {
        "full": 0.8,
        "no-pdh": 0.65,
        "mine": 0.9,
        POINT: 0.5,
        "repeat-1": 0.7,
        "repeat-2": 0.9,
    }
    board = board_of(*(entry("a", variant, share) for variant, share in shares.items()))
    changes = {row["variant"]: row["change"] for row in table(board, "ablations")}
    assert (len(changes), changes["no-pdh"], changes["no-cbr"]) == (8, -0.15, None)
    assert table(board, "variants")[1]["change"] == 0.1
    grid = table(board, "grid")
    [scored] = (list(row.values()) for row in grid if row["coverage"] is not None)
    assert (len(grid), scored) == (108, ["big", 1, 2, 2, 3, 3, 0.5, 10, 1])
    [noise] = table(board, "repeats")
    assert (noise["mean"], noise["deviation"], noise["repeat-3"]) == (0.8, 0.1, None)


def test_a_loop_that_has_stopped_keeps_its_score():
    board = board_of(
        entry("a", "full", 0.8, draft=0.2, cbr_1=0.4, dgr_1=0.8),
        entry("b", "full", 0.6, draft=0.0, cbr_1=0.2, cbr_2=0.4, dgr_1=0.6),
    )
    line = board.by_round("big", "full")
    assert list(line) == ["draft", "cbr_1", "cbr_2", "dgr_1"]
    assert list(line.values()) == pytest.approx([0.1, 0.3, 0.4, 0.7])


def test_models_without_a_price_are_still_plotted():
    plots = draw_plots(board_of(entry("a", "full", 0.8, dollars=None)))
    assert [plot.title for plot in plots] == ["Coverage against size", "Coverage against cost"]
    assert list(draw_plots(board_of())) == []
