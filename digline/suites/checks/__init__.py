"""The kinds of check: each turns a reply into a score and a reason."""
