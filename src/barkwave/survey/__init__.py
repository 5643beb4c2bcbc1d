"""A season of recordings: its cached scores, its tables and its report."""
