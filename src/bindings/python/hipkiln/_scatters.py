"""A model that was pickled with release 0.2 finds its scatter functions here."""

from .torch import *  # noqa: F403
