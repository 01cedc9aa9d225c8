"""Conformance checks for a plugin's own tests. Each raises AssertionError, which says what rule was broken."""

from vadboard._testing.components import check_dataset, check_model, check_reader, check_step
from vadboard._testing.examples import Example
from vadboard._testing.metrics import check_metric

__all__ = ["Example", "check_dataset", "check_metric", "check_model", "check_reader", "check_step"]
