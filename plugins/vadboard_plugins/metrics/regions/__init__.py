"""Metrics of where the anomalies are."""
