"""The kinds of data that flow from datasets and predictions to metrics."""
