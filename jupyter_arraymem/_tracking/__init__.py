"""This package follows cells as they run and end: their log, peaks, notices, budget and guard."""
