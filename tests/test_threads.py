import multiprocessing
import sys

import pytest

from treecompile.common.threads import in_parallel

LARGE = 10**9


def doubled(count):
    return in_parallel(lambda number: 2 * number, range(count), LARGE)


def test_parallel_work_may_itself_ask_for_threads():
    assert in_parallel(doubled, range(20), LARGE) == [[*range(0, 2 * n, 2)] for n in range(20)]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_gets_threads_of_its_own():
    expected = doubled(50)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(doubled(50) != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
