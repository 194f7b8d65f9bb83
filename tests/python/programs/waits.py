"""One thread sleeps and the other computes, until the file "stop" appears."""
import os, threading, time


class Worker(threading.Thread):
    def run(self):
        while not os.path.exists("stop"): time.sleep(0.2)  # nap


def compute():
    while worker.is_alive(): sum(range(100000))  # compute


worker = Worker()
worker.start()
time.sleep(0.05)
print(os.getpid(), flush=True)
compute()  # call
