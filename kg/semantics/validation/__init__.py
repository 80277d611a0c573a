"""SHACL Core and SHACL-SPARQL."""

from sericin.kg.semantics.validation.report import Report
from sericin.kg.semantics.validation.validating import validate

__all__ = ["Report", "validate"]
