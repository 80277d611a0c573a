import subprocess

from tests.driver import SERICIN


def sericin(*arguments, cwd=None, stdin=""):
    """What the command printed on standard output."""
    done = subprocess.run([SERICIN, *arguments], cwd=cwd, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, cwd=None):
    """The one line with which the command failed."""
    done = subprocess.run([SERICIN, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    (message,) = done.stderr.splitlines()
    return message
