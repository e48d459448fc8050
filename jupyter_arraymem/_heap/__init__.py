"""Captures the heap as integers, and spells paths through it. Knows no library and no host."""
