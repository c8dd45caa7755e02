"""Calls a user's kernel and its reference for the harness."""
