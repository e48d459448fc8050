"""This package finds every buffer and who holds it. Start at scanner.py."""
