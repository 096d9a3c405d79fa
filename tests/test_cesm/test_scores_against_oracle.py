"""On random models, every score under every sampler is what brute force gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle_scores import DEFAULT_S, SCORES, Judge
from random_models import EXTREME, Spec, judgments, names, seeded, specs

import cesm

pytestmark = pytest.mark.filterwarnings("ignore::cesm.UndefinedScore")
GRADED = list(DEFAULT_S)
# With no flips inside equations and nothing hidden, the evidence fixes every exogenous variable.
KNOWN = judgments(specs(EXTREME, counts=False, noise=False)).filter(
    lambda case: case[1].count("=") == len(case[0].variables)
)


def check(case, scores, s=None, sampler="xsm", forecast=None, engine="compiled", effect="z"):
    spec, evidence, causes = case
    judge = Judge(spec.oracle(), effect, evidence, sampler, forecast)
    table = forecast and pd.DataFrame(forecast)
    found = cesm.judge(
        spec.model(),
        effect=effect,
        given=evidence,
        causes=causes,
        scores=scores,
        s=s,
        sampler=sampler,
        forecast=table,
        engine=engine,
    )
    expected = {(cause, name): judge.score(name, cause, s) for cause in causes for name in scores}
    assert {key: found.loc[key] for key in expected} == pytest.approx(
        {key: np.nan if value is None else value for key, value in expected.items()}, abs=1e-9, nan_ok=True
    )
    assert set(found.attrs["reasons"]) == {", ".join(key) for key, value in expected.items() if value is None}


def test_the_oracle_covers_every_score_and_sampler():
    assert (set(cesm.SCORES), set(cesm.SAMPLERS)) == (set(SCORES), {"xsm", "whole-world", "minimal"})


@pytest.mark.parametrize("sampler", ["xsm", "whole-world"])
@seeded(50)
@given(case=judgments(specs()), s=st.sampled_from([None, 0, 0.5]))
def test_graded_scores(sampler, case, s):
    check(case, GRADED, s, sampler)


@pytest.mark.parametrize("sampler", ["xsm", "whole-world"])
@seeded(50)
@given(case=judgments(specs(EXTREME)), s=st.sampled_from([1, 0.73, 0]))
def test_limits_at_full_stability_and_at_priors_of_zero_and_one(sampler, case, s):
    check(case, GRADED, s, sampler)


@seeded(40)
@given(KNOWN, st.data())
def test_plural_and_many_valued_effects_with_causes_anywhere_in_the_graph(case, data):
    spec, evidence, _ = case
    effects = data.draw(names(spec.variables, most=2))
    check((spec, evidence, sorted(set(spec.variables) - set(effects))), SCORES, effect=" & ".join(effects))


@seeded(50)
@given(KNOWN)
def test_the_minimal_sampler(case):
    check(case, GRADED, sampler="minimal")


@seeded(80)
@given(KNOWN)
def test_pivotality_and_actual_causes(case):
    check(case, ["pivotality", "actual_cause"])


@seeded(60)
@given(st.randoms(use_true_random=True))
def test_actual_causes_along_many_paths(random):
    variables = dict.fromkeys("abc", 0.5)
    for name in "vwxyz":
        form = random.choice(["{} & {}", "{} | {}", "{} & {} | {}", "xor({}, {})", "({}) + ({}) + ({}) >= 2"])
        parents = random.sample(list(variables)[-4:], 3)
        variables[name] = form.format(*(random.choice(["", "", "!"]) + parent for parent in parents))
    evidence = ", ".join(f"{root} = {random.randrange(2)}" for root in "abc")
    causes = [*"abcvwxy", " & ".join(random.sample("abcvwxy", 2))]
    check((Spec(variables, {}, {}), evidence, causes), ["actual_cause", "pivotality"])


@seeded(50)
@given(judgments(specs(EXTREME, counts=False)))
def test_criticality(case):
    check(case, ["criticality"])


@pytest.mark.parametrize("engine", ["pgmpy", "enumerate"])
@seeded(12)
@given(case=judgments(specs()))
def test_the_other_exact_engines(engine, case):
    assume(1 not in case[0].stability.values())
    check(case, GRADED, 0.5, engine=engine)


@pytest.mark.parametrize("sampler", ["xsm", "whole-world"])
@seeded(30)
@given(
    case=judgments(specs(counts=False, tables=False)).filter(lambda case: "b =" in case[1]),
    forecast=st.lists(st.fixed_dictionaries(dict.fromkeys("ab", st.sampled_from([0, 1, 0.3]))), min_size=1, max_size=4),
    s=st.sampled_from([0.73, 0, 1]),
)
def test_a_forecast(sampler, case, forecast, s):
    check(case, [*GRADED, "criticality"], s, sampler, forecast)


@seeded(30)
@given(judgments(specs()), st.sampled_from(["cesm", "nsm", "delta_p"]), st.sampled_from([None, 0.4]))
def test_softmax(case, score, s):
    spec, evidence, causes = case
    judge = Judge(spec.oracle(), "z", evidence)
    assume(all(judge.score(score, cause, s) is not None for cause in causes))
    found = cesm.judge(
        spec.model(), effect="z", given=evidence, causes=causes, scores=[score], s=s, normalize="softmax"
    )
    assert found[score].tolist() == pytest.approx(judge.softmax(score, causes, s), abs=1e-9)


@seeded(40)
@given(judgments(specs(EXTREME, noise=False)), st.sampled_from([0.73, 0, 1]))
def test_cesm_equals_correlation_where_nothing_confounds(case, s):
    spec, evidence, _ = case
    assume(evidence.count("=") == len(spec.variables))
    roots = sorted(set("abc") & set(spec.variables))
    scores = ["cesm", "correlation", "cesm_randomized"]
    found = cesm.judge(spec.model(), effect="z", given=evidence, causes=[*roots, "a & b"], scores=scores, s=s)
    np.testing.assert_allclose(found[scores[1:]], found[["cesm", "cesm"]], atol=1e-9)


@seeded(30)
@given(judgments(specs(counts=False)))
def test_the_imagined_worlds(case):
    spec, evidence, _ = case
    judge, worlds = Judge(spec.oracle(), "z", evidence), cesm.worlds(spec.model(), given=evidence, s=0.6)
    assert worlds["probability"].sum() == pytest.approx(1)
    for values, p in worlds.groupby(list(spec.variables))["probability"].sum().items():
        world = dict(zip(spec.variables, values, strict=True))
        assert p == pytest.approx(float(judge.chance(judge.imagined(0.6), world)), abs=1e-9)
