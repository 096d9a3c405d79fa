"""`ask`, `sequence`, `judge` and `show` pass every option on, checked against closed forms."""

import math

import pytest
from command_line import run

import twinnet

BIF = """network n { }
variable X { type discrete [ 2 ] { off, on }; }
variable Y { type discrete [ 2 ] { off, on }; }
probability ( X ) { table 0.5, 0.5; }
probability ( Y | X ) { (off) 0.8, 0.2; (on) 0.2, 0.8; }
"""
JSON = ("--format", "json")


@pytest.fixture
def urns(tmp_path):
    path = tmp_path / "urns.toml"
    path.write_text('[parameters]\np = 0.2\nq = 0.6\n[variables]\nA = "p"\nB = "q"\nwin = "A & B"\n')
    return path


def column(result, name="probability"):
    return [row[name] for row in result.rows]


def conjunctive_cesm(cause, other):
    return math.sqrt(other * (1 - cause) / (1 - cause * other))


@pytest.mark.parametrize("engine", ["compiled", "enumerate"])
def test_ask_gives_each_theory_its_answer(urns, engine):
    ask = ("ask", urns, "B", "--given", "A", "--given", "B", "--engine", engine, *JSON)
    assert column(run(*ask, "--suppose", "!A")) == [1]
    xsm = run(*ask, "--suppose", "!A", "--theory", "xsm", "-s", "0:1:3")
    assert column(xsm) == pytest.approx([0.6, 0.8, 1])
    backtracking = run(*ask, "--suppose", "!win", "--theory", "backtracking", "-s", "0.5")
    assert column(backtracking) == pytest.approx([0.4 * 0.8 / (1 - 0.6 * 0.8)])


def test_a_sampled_answer_is_seeded_and_comes_with_its_error(urns):
    ask = ("ask", urns, "win", "--engine", "sample", "--samples", 10_000, *JSON)
    [row] = run(*ask, "--seed", 1).rows
    assert row["standard_error"] == pytest.approx(math.sqrt(0.12 * 0.88 / 10_000), rel=0.1)
    assert row["probability"] == pytest.approx(0.12, abs=5 * row["standard_error"])
    assert run(*ask, "--seed", 1).rows == [row] != run(*ask, "--seed", 2).rows


def test_the_memory_allowed_can_be_set():
    ask = ("ask", "firing-squad", "D", "--given", "B", "--suppose", "!B", "--engine", "enumerate")
    assert "memory" in run(*ask, "--max-memory", "0.1kB").err
    assert run(*ask, "--max-memory", "1GiB").code == 0


def test_a_network_needs_a_mechanism_for_a_counterfactual(tmp_path):
    (path := tmp_path / "pair.bif").write_text(BIF)
    ask = ("ask", path, "Y = 'on'", "--given", "X = 'on', Y = 'on'", "--suppose", "X = 'off'", *JSON)
    assert "monotone" in run(*ask).err
    assert column(run(*ask, "--mechanism", "monotone")) == pytest.approx([0.2 / 0.8])
    assert column(run(*ask, "--mechanism", "independent")) == pytest.approx([0.2])


def test_sequence_has_a_row_for_each_pattern(urns):
    rows = run("sequence", urns, "A", "B", "--tau", 0.5, "--keep", 0, *JSON).rows
    a, b = (1 / (1 + math.exp((1 - 2 * q) / 0.5)) for q in (0.2, 0.6))
    assert [(row["A"], row["B"]) for row in rows] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert [row["probability"] for row in rows] == pytest.approx([(1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b])
    assert "--keep" in run("sequence", urns, "A", "--tau", 0.5).err
    assert list(run("sequence", urns, "A", "A", "--tau", 1, "--keep", 1, *JSON).rows[0]) == ["A", "A.2", "probability"]


def test_judge_has_a_row_for_each_cause_and_a_key_for_each_score(urns):
    judge = ("judge", urns, "--effect", "win", "--given", "A & B", "-s", 0, *JSON)
    a, b = conjunctive_cesm(0.2, 0.6), conjunctive_cesm(0.6, 0.2)
    assert run(*judge, "--score", "cesm", "--score", "delta_p").rows == [
        pytest.approx({"cause": "A", "cesm": a, "delta_p": 0.6}),
        pytest.approx({"cause": "B", "cesm": b, "delta_p": 0.2}),
    ]
    assert column(run(*judge, "--cause", "A & B"), "cesm") == pytest.approx([1])
    assert column(run(*judge, "--normalize", "softmax"), "cesm")[0] == pytest.approx(1 / (1 + math.exp(b - a)))


def test_judge_takes_a_sampler_and_a_forecast(urns, tmp_path):
    judge = ("judge", urns, "--effect", "win", "--given", "A & B", "--cause", "A", *JSON)
    whole = run(*judge, "--score", "correlation", "--sampler", "whole-world", "-s", 0.5)
    a, win = 0.5 + 0.5 * 0.2, 0.5 + 0.5 * 0.12
    assert column(whole, "correlation") == pytest.approx([math.sqrt(win * (1 - a) / (a * (1 - win)))])
    (forecast := tmp_path / "worlds.csv").write_text("Simulated\nA;B\n1;1\n0;0,5\n")
    result = run(*judge, "--score", "delta_p", "--forecast", forecast, "-s", 0)
    assert column(result, "delta_p") == pytest.approx([0.75])
    assert "row 1" in result.err


def test_an_undefined_score_is_missing_and_says_why(tmp_path):
    (path := tmp_path / "sure.toml").write_text('[variables]\nA = 0.5\nwin = "A | !A"\n')
    result = run("judge", path, "--effect", "win", "--given", "A", "-s", "0.1,0.2", *JSON)
    assert column(result, "cesm") == [None, None]
    [line] = result.err.splitlines()
    assert line.startswith("note: cesm of A is undefined at 2 of 2 points, first at s=0.1: ")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("ask MODEL win --plot", ["win", "probability", "0.120"]),
        ("sequence MODEL A --tau 0.1:1:5 --keep 0 --plot", ["tau", "A: yes"]),
        ("judge MODEL --effect win --given win --set p=0.1:1:4 --set q=0.1:1:3 --plot", ["p", "q", "A", "cesm"]),
        ("show MODEL --twin -o", ["win", "win*"]),
    ],
)
def test_each_command_draws_its_result(urns, tmp_path, command, words):
    picture = tmp_path / "picture.svg"
    assert run(*(urns if word == "MODEL" else word for word in command.split()), picture).code == 0
    assert all(f">{word}</text>" in picture.read_text() for word in words)


def test_show_prints_a_model_that_can_be_loaded(tmp_path):
    (path := tmp_path / "firing-squad.toml").write_text(run("show", "firing-squad").out, encoding="utf-8")
    assert twinnet.load(path) == twinnet.load("firing-squad")


def test_show_saves_a_model_under_a_name_that_ends_in_toml(tmp_path):
    assert run("show", "firing-squad", "-o", tmp_path / "mine.toml").out == ""
    assert twinnet.load(tmp_path / "mine.toml") == twinnet.load("firing-squad")


def test_any_question_can_be_asked_when_no_answer_is_kept(urns):
    rows = run("sequence", urns, "A | B", "A", "--tau", 1, "--keep", 0, *JSON)
    either, first = (1 / (1 + math.exp(1 - 2 * q)) for q in (0.68, 0.2))
    assert column(rows)[-1] == pytest.approx(either * first)


def test_a_repeated_effect_is_one_plural_effect_and_scores_may_share_an_option(urns):
    judge = ("judge", urns, "--given", "win", "--cause", "A", "--score", "delta_p, cesm", "-s", 0, *JSON)
    result = run(*judge, "--effect", "A", "--effect", "B")
    assert column(result, "delta_p") == pytest.approx([0.6])
    assert column(result, "cesm") == pytest.approx([conjunctive_cesm(0.2, 0.6)])


def test_causes_that_lack_a_score_for_one_reason_share_a_note():
    result = run("judge", "three-urns", "--effect", "win", "--given", "low, mid", "--score", "pivotality")
    [line] = result.err.splitlines()
    assert line.startswith("note: pivotality of low and mid is undefined: ")
