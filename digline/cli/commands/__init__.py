"""One module for each command. Each defines `command` and imports heavy things when it runs."""
