"""Cross-validation of an analysis: outcome tasks, folds, the size rule and checks of the study design."""
