"""The process as the system and its allocator see it. Knows no library and no object."""
