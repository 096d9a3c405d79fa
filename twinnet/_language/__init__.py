"""Text to syntax trees, and syntax trees to gates and formulas."""
