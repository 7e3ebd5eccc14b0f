"""Wording, number formats, charts and HTML fragments, from plain values and frames."""
