"""Invented, seeded example data."""
