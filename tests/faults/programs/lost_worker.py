"""A pool whose worker dies in the way that the argument names. Any other word loses no worker."""
import concurrent.futures, ctypes, multiprocessing, os, subprocess, sys


def tile(number):
    if number == 3 and sys.argv[1] in ("kill", "executor"):
        os.kill(os.getpid(), 9)  # kill
    if number == 3 and sys.argv[1] == "segv":
        ctypes.string_at(0)  # segv
    return number


if sys.argv[1] == "dismissed":
    helper = subprocess.Popen([sys.executable, "-c", "print(flush=True); import time; time.sleep(60)"], stdout=subprocess.PIPE)
    helper.stdout.readline()
    helper.kill()
    helper.wait()
    raise ValueError("its own")  # raise
with (concurrent.futures.ProcessPoolExecutor if sys.argv[1] == "executor" else multiprocessing.Pool)(2) as pool:
    list(pool.map(tile, range(6)))  # map
