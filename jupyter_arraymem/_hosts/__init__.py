"""This package finds the roots: the places in which a host keeps variables and history."""
