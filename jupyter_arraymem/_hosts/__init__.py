"""Where roots come from: the places in which a host keeps variables and history."""
