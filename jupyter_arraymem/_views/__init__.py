"""Plain data in; text, HTML and front-end messages out."""
