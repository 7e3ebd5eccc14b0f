"""One module for the files of each other evaluation tool."""
