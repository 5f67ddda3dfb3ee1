import gc
import time
from concurrent.futures import ThreadPoolExecutor

from opwright.code import syntax


def test_threads_that_interrupt_each_other_can_all_parse():
    def parse(depth):
        return parse(depth - 1) if depth else syntax.parse("x = [f(a + 1)]\n" * 300)

    def let_others_run(phase, info):
        time.sleep(0.001)

    gc.callbacks.append(let_others_run)
    try:
        with ThreadPoolExecutor(4) as threads:
            trees = list(threads.map(parse, range(8)))
    finally:
        gc.callbacks.remove(let_others_run)

    assert [len(tree.body) for tree in trees] == [300] * 8
