"""One module for each chart. Import them where you draw, as matplotlib is slow to load."""
