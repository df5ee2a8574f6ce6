"""Classifiers and regressors, and the Predictor that each exports."""
