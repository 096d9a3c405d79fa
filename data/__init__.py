"""Ready models, studies and printed figures: files only."""
