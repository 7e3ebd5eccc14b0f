"""What can be a target or a judge: a function, a command, an HTTP address or a model."""
