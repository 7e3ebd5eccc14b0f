"""The client's HTML report, exported through nbconvert."""
