"""Scores against reference values, and the ready models against the studies that they stand for."""

import numpy as np
import pandas as pd
import pytest
from cases import EXPECTED, data_file, expected, label

import cesm
import twinnet

pytestmark = pytest.mark.filterwarnings("ignore::cesm.UndefinedScore")
CASES = expected("scores")
STATES = pd.read_csv(EXPECTED / "election2020-means.csv", index_col="state")


def check(case, model, engine="compiled"):
    arguments = {key: case[key] for key in ("effect", "given", "sampler", "s")}
    found = cesm.judge(model, **arguments, causes=[case["cause"]], scores=list(case["scores"]), engine=engine)
    wanted = {name: np.nan if value is None else value for name, value in case["scores"].items()}
    assert found.loc[case["cause"]].to_dict() == pytest.approx(wanted, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("case", CASES, ids=label)
def test_scores(case):
    check(case, twinnet.Model(case["variables"], stability=case.get("stability")))


@pytest.mark.parametrize("engine", ["pgmpy", "enumerate"])
@pytest.mark.parametrize(
    "case", [case for case in CASES if case["s"] == 0.7 or case["sampler"] == "whole-world"], ids=label
)
def test_scores_on_the_other_exact_engines(case, engine):
    check(case, twinnet.Model(case["variables"]), engine)


@pytest.mark.parametrize(
    ("name", "study"),
    [
        ("four-urns", "Study 1"),
        ("three-urns", "Study 2"),
        ("purple-and-orange", "Study 3"),
        ("pre-emption", "pre-emption"),
    ],
)
def test_a_ready_model_gives_its_study_s_scores(name, study):
    cases = [case for case in CASES if case["case"].startswith(study)]
    assert cases
    for case in cases:
        check(case, twinnet.load(name))


def test_pinball_gives_the_scores_of_study_4():
    case = next(case for case in CASES if case["case"] == "Study 4" and case["given"] == "A & B & !C")
    check(case | {"effect": "win", "cause": "top", "given": "top & right & !left"}, twinnet.load("pinball"))


@pytest.mark.parametrize(
    ("name", "effect", "given", "stronger", "weaker"),
    [
        ("conjunctive-urns", "win", "green & blue", "green", "blue"),
        ("disjunctive-urns", "win", "green & blue", "blue", "green"),
        ("double-prevention", "breaks", "falls & reaches & bumps", "falls", "bumps"),
    ],
)
def test_a_ready_model_shows_the_ranking_that_it_describes(name, effect, given, stronger, weaker):
    scores = cesm.judge(twinnet.load(name), effect=effect, given=given)["cesm"]
    assert scores[stronger] > scores[weaker]


@pytest.mark.parametrize(("name", "sign"), [("team-substitutes", -1), ("team-complements", 1)])
def test_a_teammate_s_success_moves_blame_as_described(name, sign):
    helped, alone = (
        cesm.judge(twinnet.load(name), effect="win", given=f"!A & {b} & !C & !D").loc["A", "cesm"] for b in ("B", "!B")
    )
    assert np.sign(helped - alone) == sign


def test_the_electoral_college_has_each_state_s_votes():
    model = twinnet.load("electoral-college")
    terms = model.variables["win"].partition(">=")[0].split("+")
    votes = {state.strip(): int(weight) for weight, state in (term.split("*") for term in terms)}
    assert votes == STATES["electoral_votes"].to_dict()
    totals = np.ones(1)
    for weight in votes.values():
        totals = np.convolve(totals, [0.5, *[0] * (weight - 1), 0.5])
    assert model.probability("win") == pytest.approx(totals[270:].sum(), abs=1e-12)


@pytest.mark.parametrize("as_forecast", [False, True])
@pytest.mark.parametrize(
    ("s", "values", "r"),
    [(0, [0.07855244, 0.04512359, 0.16050843], 0.594), (0.73, [0.0928441, 0.06038414, 0.39295424], 0.384)],
)
def test_the_2020_election(s, values, r, as_forecast):
    priors = pd.read_csv(data_file("election2020/states.csv"), index_col="state")["p_biden_538"].to_dict()
    model = twinnet.load("electoral-college").replace(variables={} if as_forecast else priors)
    forecast = pd.DataFrame([priors]) if as_forecast else None
    scores = cesm.judge(model, effect="win", given=STATES["biden_won"].to_dict(), s=s, forecast=forecast)["cesm"]
    assert scores[["PA", "GA", "CA"]].tolist() == pytest.approx(values, abs=1e-8)
    assert scores.corr(STATES["mean"]) == pytest.approx(r, abs=5e-4)
