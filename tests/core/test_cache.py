import os
import subprocess
import sys

import pytest

LOOP = """
from radsift.core.arrays import compiled

@compiled
def double(value):
    return 2 * value

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_loops_run_when_package_and_home_cannot_be_written(tmp_path):
    # Nothing can be made below a file, even by root.
    (blocked := tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text(LOOP)
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "RADSIFT_CACHE"), str(blocked / "x"))

    def run(temporary):
        environment = os.environ | places | {"TMPDIR": str(temporary)}
        return subprocess.check_output([sys.executable, tmp_path / "loop.py"], env=environment).split()

    assert [run(tmp_path), run(tmp_path)] == [[b"42", b"0"], [b"42", b"1"]]
    (private,) = tmp_path.glob("radsift-*")
    assert private.stat().st_mode & 0o777 == 0o700

    (tmp_path / "full").mkdir()
    (tmp_path / "full" / private.name).touch()
    assert run(tmp_path / "full") == [b"42", b"0"]


def test_a_second_run_loads_its_loops_without_the_compiler():
    program = (
        "import sys, radsift; print(radsift.extract(['A 4 mm nodule.'])[0].findings[0].size_mm,"
        "*{'numba.np.arrayobj', 'scipy.linalg'} & set(sys.modules))"
    )
    runs = [subprocess.run([sys.executable, "-c", program], capture_output=True, text=True) for _ in range(2)]
    assert runs[1].stdout == "4.0\n"
