"""The four engines, which turn the same factors into probabilities."""
