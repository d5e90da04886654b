import pytest

from dse.core.fingerprint import code_key
from dse.user import load

SOURCE = """
SETUP = {"cycles": 3}
UNUSED = 1

def overhead(count):
    return count + SETUP["cycles"]

def unused():
    return 1

class Family:
    passes = 2

    @property
    def repeats(self):
        return self.passes

    def figures(self, count: int):
        'What it counts.'
        return overhead(count) * self.repeats  # twice
"""


def key_of(folder, source):
    (folder / "counting.py").write_text(source)
    family = load("counting.py", folder).Family
    return code_key(family.figures, classes=[family])


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("count) * self", "count) + self", True),
        ("count + SETUP", "count - SETUP", True),
        ('"cycles": 3', '"cycles": 4', True),
        ("passes = 2", "passes = 3", True),
        ("return self.passes", "return -self.passes", True),
        ("UNUSED = 1", "UNUSED = 2", False),
        ("return 1", "return 2", False),
        ("What it counts", "Other words", False),
        ("# twice", "", False),
        ("count: int", "count: float", False),
        ("class Family", "\n\n\nclass Family", False),
    ],
)
def test_the_key_follows_what_is_computed_and_nothing_else(scratch, old, new, changes):
    assert old in SOURCE
    assert (key_of(scratch, SOURCE) != key_of(scratch, SOURCE.replace(old, new))) == changes
