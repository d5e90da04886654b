"""The one error that circuits raise."""


class ParameterError(ValueError):
    """No circuit exists for these parameters. The message is one line: cause and way out."""


class BrokenRule(TypeError):
    """A user's class does not keep to what the manual asks of it. The message gives the rule."""
