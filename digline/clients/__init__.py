"""The client folder: references, promotion, verification, handover, portfolio."""
