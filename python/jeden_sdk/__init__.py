"""A typed, streaming client for `jeden rpc`. The wire types are in `jeden_sdk.protocol`."""

from .client import Jeden, JedenError, Run, Session

__all__ = ["Jeden", "JedenError", "Run", "Session"]
