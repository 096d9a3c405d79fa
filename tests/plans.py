"""Studies without data, one for each kind of response, with the values that their tests simulate."""

from studies import URNS

SEQUENCES = """
model = "firing-squad"
given = "A & B & C & D"
suppose = "!B"
theory = "backtracking"

[data]
participant = "id"
codes = { yes = 1, no = -1, unsure = 0 }

[factors.order]
1 = { label = "ACD", ask = ["A", "C", "D"] }
2 = { label = "DCA", ask = ["D", "C", "A"] }

[hypotheses]
sequential = { free = ["s", "tau", "keep"] }
contextless = { free = ["s", "tau"], set.keep = 0 }
"""

_RATINGS = f"""{URNS}
cause = "{{urn}}"

[factors]
urn = {{ low = {{}}, mid = {{}}, high = {{}} }}
world = {{ all = {{}}, fair = {{ set = {{ p_low = 0.4, p_high = 0.6 }} }} }}

[hypotheses]
cesm = {{ predict = "cesm", set.s = 0.5 }}
nsm = {{ predict = "nsm", set.s = 0.15 }}

[data]
participant = "id"
response = "rating"
"""
SCALE = f"{_RATINGS}scale = [1, 9]\n"
SLIDER = f"{_RATINGS}slider = [0, 100]\n"

CHOICE = f"""{URNS}
[factors.world]
all = {{}}
two = {{ given = "low & mid & !high" }}

[hypotheses]
cesm = {{ predict = "cesm", free = ["s", "tau"] }}

[data]
response = "picked"
choice = {{ low = "L", mid = "M", high = "H" }}
"""

# kind: the study, a hypothesis, and its true values
KINDS = {
    "codes": (SEQUENCES, "sequential", {"s": 0.7, "tau": 0.3, "keep": 0.6}),
    "scale": (SCALE, "cesm", {"slope": 6.0, "midpoint": 0.3, "sigma": 1.5}),
    "slider": (SLIDER, "cesm", {"slope": 6.0, "midpoint": 0.3, "sigma": 25.0}),
    "choice": (CHOICE, "cesm", {"s": 0.5, "tau": 0.3}),
}
ANSWERING = KINDS["codes"][2]
