"""Datasets of captions, questions and moments."""
