"""The one exception that digline raises on purpose."""


class DiglineError(Exception):
    """Bad input or a refusal. The message names the place and the remedy, never client text."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, which would bury the remedy.
        return [f"DiglineError: {self}"]
