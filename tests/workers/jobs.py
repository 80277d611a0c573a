"""Functions for workers to run. They stand apart from the tests so that a worker need not import pytest."""

import ctypes
import os
import sys
import time

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.workers.pool import report_progress


def count_to(last):
    for number in range(last):
        report_progress(number)
    return last


def refuse():
    raise InvalidInputError("Line 3 is wrong.")


def is_loaded(module):
    return module in sys.modules


def sleep_holding_the_gil():
    report_progress(os.getpid())
    ctypes.PyDLL(None).sleep(600)


def hoard(megabytes, seconds=0):
    sys.hoard = b"x" * (megabytes << 20)
    time.sleep(seconds)
    return os.getpid()


def write_to(path):
    path.write_bytes(b"x")
