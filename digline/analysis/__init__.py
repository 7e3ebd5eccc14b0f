"""Runs in, results out."""
