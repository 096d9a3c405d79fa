"""`twinnet reproduce` on ready and home-made files of printed figures, and `twinnet copy`."""

import re

import pytest
from command_line import run

import fitting

SECTION = '[[sections]]\nkind = "figures"\ntitle = "Mine"\nstudy = "causal-selection-2"\n'


@pytest.fixture
def check(tmp_path):
    def check(text, *options):
        (tmp_path / "paper.toml").write_text(text)
        return run("reproduce", tmp_path / "paper.toml", "--format", "json", *options)

    return check


def test_it_prints_each_figure_beside_ours_with_the_reason(tmp_path):
    files = "--report", tmp_path / "report.html", "--plot", tmp_path / "figure.pdf"
    result = run("reproduce", "causal-selection", "--only", "study 3, ", *files)
    lines = [line.split() for line in result.out.splitlines()]
    assert ["nsm,", "r", ".98", "0.9524", "no", "[2]"] in lines
    assert ["three,", "low", "4.1100", "0.0824", "0.0596", "0.1265"] in lines
    assert "[2] The cause of this difference was not found" in result.out
    assert "Printed figures: 6. Agreeing: 3. Differing: 3. Not computable: 0." in result.err
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 1
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_json_has_a_row_for_each_number():
    rows = run("reproduce", "causal-selection", "--only", "Study 2, c", "--format", "json").rows
    assert rows[0] == {
        "quantity": "Study 2, correlations: cesm, r",
        "published": 0.99,
        "computed": pytest.approx(0.9936, abs=1e-4),
        "agrees": True,
        "note": "",
    }
    missing = run("reproduce", "causal-selection", "--only", "Not computable", "--format", "json").rows[0]
    assert (missing["published"], missing["computed"], missing["agrees"]) == (5698.6, None, None)


@pytest.mark.parametrize(
    ("printed", "agrees"),
    [
        *((text, True) for text in (".99", "0.994", "1.0", "1", ".99359", "> .99", "<= 1")),
        *((text, False) for text in (".993", ".990", "1.00", "-.99", "< .99", "= 1")),
        ("", None),
    ],
)
def test_agreement_is_to_the_digits_printed(check, printed, agrees):
    [row] = check(f'{SECTION}printed.cesm.r = "{printed}"').rows  # ours is 0.993586
    assert row["agrees"] is agrees
    assert row["note"] == ("No reason is known." if agrees is False else "")


def test_a_reason_for_a_lower_value_is_not_given_for_a_higher_one(check):
    rows = check(f'{SECTION}why_lower = "Stopped."\nprinted = {{ cesm.r = ".5", nsm.r = ".9" }}').rows
    assert [row["note"] for row in rows] == ["No reason is known.", "Stopped."]


def test_a_direction_that_changes_with_s_holds_across_it_in_neither_sense(check):
    levels = 'of = { condition_level = "2b", urn = "low" }, less = { condition_level = "2b", urn = "mid" }'
    contrasts = f'contrasts.here = {{ {levels} }}\ncontrasts.always = {{ {levels}, across = "s" }}\n'
    rows = check(f'{SECTION}{contrasts}printed.cesm = {{ here = "> 0", always = "> 0" }}').rows
    assert [row["computed"] for row in rows] == pytest.approx([0.663447385096 - 0.473831094127, 0])
    assert [row["agrees"] for row in rows] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('printed.cessm.r = ".9"', 'paper.toml, "Mine": unknown hypothesis "cessm". Did you mean "cesm"?'),
        ('printed.cesm.bic = ".9"', 'unknown measure "bic"'),
        ('printed.cesm.r = "0,9"', 'a figure such as ".80"'),
        ("printed.cesm.r = 0.90", "in quotes"),
        ('printed.cesm.r = ".9"\ntilte = "x"', "unknown field `tilte`"),
        ('printed.cesm.d = "> 0"\ncontrasts.d = { of.urn = "lo", less.urn = "mid" }', 'Did you mean "low"'),
        (f'printed.cesm.r = ".9"\n{SECTION}printed.nsm.r = ".9"', "same title"),
    ],
)
def test_a_mistake_in_the_file_is_named(check, text, message):
    result = check(SECTION + text)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_missing_data_set_is_named_and_spares_the_sections_that_need_none(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINNET_DATA", str(tmp_path))
    result = run("reproduce", "order-effects")
    assert (result.code, result.out) == (2, "")
    assert fitting.datasets()["gerstenberg2013/experiment_2.csv"].url in result.err
    rows = run("reproduce", "reanalyses", "--only", "Lagnado", "--format", "json").rows
    assert [row["agrees"] for row in rows] == [True, True]


def test_with_no_name_what_is_ready_is_listed():
    names = [row["reproduction"] for row in run("reproduce", "--format", "json").rows]
    assert names == ["causal-selection", "order-effects", "order-effects-all", "reanalyses"]
    assert "lagnado2013" in run("copy").out
    assert 'Did you mean "reanalyses"' in run("reproduce", "reanalysis").err


@pytest.mark.parametrize("name", fitting.ready_studies())
def test_a_copy_holds_every_file_that_it_names(name, tmp_path):
    study, *others = fitting.copy_study(name, tmp_path / "mine")
    texts = [path.read_text(encoding="utf-8") for path in (study, *others) if path.suffix == ".toml"]
    named = {word for text in texts for word in re.findall(r'(?m)^[^#\n]*?"([\w-]+\.(?:toml|csv))"', text)}
    assert study.name == f"{name}.toml"
    assert named <= {path.name for path in study.parent.iterdir()}
    assert not any(re.search(r'(?m)^model = "[\w-]+"', text) for text in texts)


def test_edits_to_a_copy_take_effect_and_are_never_overwritten(tmp_path):
    def r():
        return run("fit", tmp_path / "causal-selection.toml", "--format", "json").rows[0]["r"]

    assert run("copy", "causal-selection", tmp_path).code == 0
    assert r() == pytest.approx(0.8995, abs=1e-4)
    model = tmp_path / "three-urns.toml"
    model.write_text(edited := model.read_text().replace("p_mid = 0.5", "p_mid = 0.9"))
    assert r() < 0.89
    again = run("copy", "causal-selection", tmp_path)
    assert again.code == 2
    assert "would overwrite" in again.err
    assert model.read_text() == edited
