"""This package captures the heap as integers, and spells paths through it. It knows no host."""
