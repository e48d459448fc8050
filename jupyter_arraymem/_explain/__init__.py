"""This package answers questions from a scan. It changes nothing, and returns data."""
