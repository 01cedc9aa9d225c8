"""Metrics of what a model says."""
