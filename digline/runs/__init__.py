"""Run, its tables, its rules, its file format and its pseudonyms."""
