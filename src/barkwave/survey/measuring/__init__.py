"""Precision from a random sample of verdicts. docs/precision.md has the method."""
