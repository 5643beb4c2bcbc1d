"""Searching a survey, and judging its hits by ear."""
