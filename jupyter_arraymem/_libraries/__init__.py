"""One adapter per array library, behind one interface."""
