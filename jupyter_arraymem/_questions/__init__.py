"""Runs the stages in order, and answers questions from them. Start at inspector.py."""
