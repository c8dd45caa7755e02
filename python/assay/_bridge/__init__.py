"""Runs Assay's workers inside the user's Python, and makes a plug-in of a Python file."""
