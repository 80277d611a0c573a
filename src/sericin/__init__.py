"""Sericin turns files, databases and APIs into one linked knowledge graph.

Its functions need no server. They take paths and Polars or pandas frames, and return Polars frames:

    triples = sericin.lift("people.csv", id="id")
    sericin.query(triples, "SELECT ?name { ?person <urn:sericin:data:name> ?name }")
"""

# Every command and worker imports this module, so it loads nothing, not even `typing`, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from sericin.kg.library.aligning import align as align
    from sericin.kg.library.graphs import read as read
    from sericin.kg.library.graphs import to_rdflib as to_rdflib
    from sericin.kg.library.graphs import write as write
    from sericin.kg.library.harvesting import harvest as harvest
    from sericin.kg.library.lifting import lift as lift
    from sericin.kg.library.linking import link as link
    from sericin.kg.library.mapping import map as map
    from sericin.kg.library.profiling import profile as profile
    from sericin.kg.library.querying import Loaded as Loaded
    from sericin.kg.library.querying import load as load
    from sericin.kg.library.querying import query as query
    from sericin.kg.library.questions import Question as Question
    from sericin.kg.library.running import run as run
    from sericin.kg.library.semantics import Validation as Validation
    from sericin.kg.library.semantics import infer as infer
    from sericin.kg.library.semantics import validate as validate
    from sericin.kg.model.errors import InvalidInputError as InvalidInputError
    from sericin.kg.model.errors import LimitExceededError as LimitExceededError
    from sericin.kg.model.errors import NotFoundError as NotFoundError
    from sericin.kg.model.errors import RemoteError as RemoteError
    from sericin.kg.model.errors import SericinError as SericinError
    from sericin.kg.model.errors import SericinWarning as SericinWarning
    from sericin.kg.model.reports import RunReport as RunReport
else:
    _HOMES = {
        name: f"sericin.kg.{module}"
        for module, names in {
            "library.aligning": "align",
            "library.graphs": "read to_rdflib write",
            "library.harvesting": "harvest",
            "library.lifting": "lift",
            "library.linking": "link",
            "library.mapping": "map",
            "library.profiling": "profile",
            "library.querying": "Loaded load query",
            "library.questions": "Question",
            "library.running": "run",
            "library.semantics": "Validation infer validate",
            "model.errors": "InvalidInputError LimitExceededError NotFoundError RemoteError "
            "SericinError SericinWarning",
            "model.reports": "RunReport",
        }.items()
        for name in names.split()
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'sericin' has no attribute '{name}'")
        return getattr(__import__(_HOMES[name], fromlist=[name]), name)

    def __dir__():
        return sorted(_HOMES)
