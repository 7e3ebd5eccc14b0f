"""ipywidgets over analysis results."""
