#!/bin/sh
# What `make demo` runs. It needs no network, and leaves no file behind.
set -e
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

for theory in pearl xsm backtracking; do
    printf '\nFiring squad, %s: everything happened. Had marksman B held his fire...\n' "$theory"
    twinnet ask firing-squad A C D --given "A & B & C & D" --suppose '!B' --theory "$theory"
done

printf '\nQuillien & Lucas, Study 2: exact scores beside the mean ratings of their participants\n'
twinnet reproduce causal-selection --only "Study 2, "

printf '\nOrder effects: four hypotheses, fitted and cross-validated on SIMULATED participants\n'
twinnet simulate order-effects --no-data --hypothesis backtracking-sequential \
    --set s=0.99 --set tau=0.32 --set keep=0.66 --participants 40 --seed 1 -o "$folder/simulated.csv"
twinnet fit order-effects --data "$folder/simulated.csv" --cv
