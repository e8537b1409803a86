"""The API's exceptions, and how those of the layers below become them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from classad import ClassAdException
from condorfiles.errors import FileError
from daemoncore import errors


class HTCondorException(errors.PoolError):
    """The base of all that the API raises, other than for an argument of the wrong type."""


class UnreachableError(HTCondorException):
    """There is no pool, or its daemon does not answer."""


class DeniedError(HTCondorException):
    """The caller may not do this."""


class RequestError(HTCondorException, ValueError):
    """A description, an expression or a setting is wrong, so trying again will not help."""


class UnsupportedError(HTCondorException, NotImplementedError):
    """`htcondor2` has this, and Kuntur does not."""

    @classmethod
    def of(cls, feature: str) -> Self:
        return cls(f"Kuntur does not support {feature}. See its docs/python-api.md for what works.")


class LackingAttribute(UnsupportedError, AttributeError):
    """So that `hasattr` tells the truth."""


def no_attribute(owner: object, name: str, lacking: str) -> AttributeError:
    """`lacking` has the names that only the class in `htcondor2` has."""
    kind = type(owner).__name__
    if name in lacking.split():
        return LackingAttribute.of(f"{kind}.{name}")
    return AttributeError(f"'{kind}' object has no attribute '{name}'", name=name, obj=owner)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except HTCondorException:
        raise
    except errors.UnreachableError as error:
        raise UnreachableError(str(error)) from None
    except errors.DeniedError as error:
        raise DeniedError(str(error)) from None
    except (errors.RequestError, FileError, ClassAdException) as error:
        raise RequestError(str(error)) from None
    except errors.PoolError as error:
        raise HTCondorException(str(error)) from None


def warn(message: str) -> None:
    """Not `warnings.warn`, which may be set to raise after the jobs have been queued."""
    import logging

    logging.getLogger("kuntur").warning("%s", message)
