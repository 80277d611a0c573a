"""Work in the background. An activity is declared once, in any module of `declared`."""

from sericin.kg.workspace.activities.catalogue import Activities
from sericin.kg.workspace.activities.declaration import activity
from sericin.kg.workspace.activities.instance import Activity
from sericin.kg.workspace.activities.run import Request, Run
from sericin.kg.workspace.activities.status import Status

__all__ = ["Activities", "Activity", "Request", "Run", "Status", "activity"]
