"""One page, worded as text, HTML or messages. Plain data in; it never sees the heap."""
