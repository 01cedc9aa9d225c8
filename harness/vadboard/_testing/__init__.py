"""The conformance checks behind `vadboard.testing`."""
