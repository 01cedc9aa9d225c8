"""The built-in perturbations."""
