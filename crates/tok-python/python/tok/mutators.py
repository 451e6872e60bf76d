"""Dialogues, their files and their mutators. An episode is a list of examples."""

from ._tok import Pipeline, from_messages, mix, read, to_messages, write
from ._types import EpisodeMutator, Example

__all__ = ["EpisodeMutator", "Example", "Pipeline", "from_messages", "mix", "read", "to_messages", "write"]
