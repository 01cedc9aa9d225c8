"""From a dataset and predictions to numbers."""
