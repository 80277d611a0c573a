"""Outside material that some tests need: the reference folder beside the checkout, and server programs."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def skip_unless(present, reason):
    """A plain clone skips. CI has everything, so there a missing part fails the test."""
    return pytest.mark.skipif(not present and not os.environ.get("CI"), reason=reason)


needs_shared = skip_unless(SHARED.is_dir(), "needs the reference material in ../shared")
