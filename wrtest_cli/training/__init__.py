"""From samples to a model: folds, guides, the guard and the radii."""
