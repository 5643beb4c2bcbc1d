"""Ranking a season's windows by one example, and by verdicts."""
