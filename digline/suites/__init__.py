"""Cases, checks, judges, targets, the runner and production capture."""
