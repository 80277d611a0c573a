"""RDFS and OWL 2 RL."""

from sericin.kg.semantics.reasoning.closure import infer

__all__ = ["infer"]
