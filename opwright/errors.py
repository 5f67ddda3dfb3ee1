"""The errors that reach users. Each message names the cause and the remedy."""


class OpwrightError(Exception):
    exit_status = 1


class InputError(OpwrightError):
    """A request, file or setting that cannot be used."""

    exit_status = 2


class ModelError(OpwrightError):
    """The model is unreachable or refuses."""

    exit_status = 3


class RefusedError(ModelError):
    """No call can succeed until the user acts: a wrong key or name, or no model to load."""


class UnusableReplyError(ModelError):
    """The service works, but this one prompt got no usable answer."""


class CostLimitError(ModelError):
    """The next call could pass --max-cost."""

    exit_status = 1
