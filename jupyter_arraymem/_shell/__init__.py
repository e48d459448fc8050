"""Magics, history slots, tracking and comms: the only code that knows IPython."""
