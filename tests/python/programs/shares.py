"""Times its own parts, and prints the seconds of each."""
import asyncio, ctypes, json, sys, threading, time

native = ctypes.CDLL(sys.argv[1])
N = int(sys.argv[2])
spent = {}


class Mesh:
    def smooth(self):
        marks = [time.thread_time()]
        for i in range(2 * N): i * i  # long line
        marks.append(time.thread_time())
        for i in range(N): i * i  # short line
        marks.append(time.thread_time())
        spent["long line"], spent["short line"] = marks[1] - marks[0], marks[2] - marks[1]


def produce():
    for _ in range(10):
        for i in range(N // 10): i * i
        yield


def consume():
    for _ in produce():
        pass


async def serve():
    for _ in range(10):
        for i in range(N // 10): i * i
        await asyncio.sleep(0)


def événement():
    native.burn(150)  # native line


def in_thread():
    for i in range(N): i * i


def timed(name, function):
    start = time.thread_time()
    function()
    spent[name] = time.thread_time() - start


timed("smooth", Mesh().smooth)
timed("produce", consume)
timed("serve", lambda: asyncio.run(serve()))
timed("événement", lambda: native.call_back(ctypes.CFUNCTYPE(None)(événement)))
thread = threading.Thread(target=timed, args=("in_thread", in_thread))
thread.start()
thread.join()
time.sleep(0.3)  # sleep
print(json.dumps(spent))
