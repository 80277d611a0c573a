"""Python runs this at the start of the server that gets generated requests, and of its workers.

The network guard lets public hosts through. It looks a host up before it connects, so with no look-up it lets none.
"""

import socket
import sys


def _find_no_host(event, _):
    if event == "socket.getaddrinfo":
        raise socket.gaierror(socket.EAI_NONAME, "This server is offline")


sys.addaudithook(_find_no_host)
