"""The one error that circuits raise."""


class ParameterError(ValueError):
    """No circuit exists for these parameters. The message is one line: cause and way out."""
