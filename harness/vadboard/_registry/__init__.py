"""Plugins, and the specs that name what they offer."""
