"""Makes and frees code, raises, recurses, imports and forks, for as many seconds as it is told."""
import gc, importlib, os, sys, threading, time


def make(number):
    """The name, the file and the line of each function tell the same number."""
    number %= 300
    space = {}
    exec(compile("\n" * number + f"def made_{number}(): return sum(range(300))", f"<made {number}>", "exec"), space)
    space[f"made_{number}"]()
    space.clear()


def fail(depth):
    if depth == 0:
        raise KeyError(depth)
    fail(depth - 1)


def catch():
    try:
        fail(10)
    except KeyError:
        pass


def recurse(depth):
    return sorted([depth - 1], key=recurse) if depth % 8 == 1 else depth and recurse(depth - 1)


def count():
    yield from range(20)


class Thing:
    def __init__(self):
        self.total = sum(count())

    def __del__(self):
        self.total = 0


def reload():
    sys.modules.pop("colorsys", None)
    importlib.import_module("colorsys")


def fork():
    child = os.fork()
    if child == 0:
        catch()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def step(number):
    make(number)
    catch()
    recurse(150)
    Thing()


def work(first):
    for number in range(first, first + 100):
        step(number)


def main():
    end = time.monotonic() + float(sys.argv[1])
    turn = 0
    while time.monotonic() < end:
        turn += 1
        thread = threading.Thread(target=work, args=(turn * 7,))
        thread.start()
        work(turn * 100)
        thread.join()
        reload()
        if turn % 20 == 0:
            fork()
            gc.collect()
    print("done")


main()
