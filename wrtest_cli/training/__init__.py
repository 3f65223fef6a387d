"""From rows to a model: folds, the choice of radius and guide, thresholds and evaluation."""
