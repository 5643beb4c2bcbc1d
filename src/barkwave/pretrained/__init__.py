"""Models that others trained: getting them, running them, and naming their classes."""
