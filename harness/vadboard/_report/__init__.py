"""Leaderboards, and their forms on screen and paper."""
