"""Joins the heap walk and the adapters into verdicts, and acts on them. Knows no IPython."""
