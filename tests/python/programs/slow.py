"""The flaw that its first argument names, or its cure."""
import hashlib, multiprocessing, sys, threading, time


def kernel(n=8_000_000):
    total = 0
    for i in range(n): total += i * i  # loop


def digest():
    block = bytes(1 << 20)
    for _ in range(300): hashlib.sha512(block).digest()


def doze():
    while True: time.sleep(0.001)


def side_by_side(kind, target):
    workers = [kind(target=target) for _ in range(2)]
    [worker.start() for worker in workers]
    [worker.join() for worker in workers]


{"loop": lambda: kernel(16_000_000),
 "long calls": lambda: [sum(range(4_000_000)) for _ in range(10)],
 "gil": lambda: side_by_side(threading.Thread, kernel),
 "sleeper": lambda: (threading.Thread(target=doze, daemon=True).start(), kernel(16_000_000)),
 "released": lambda: side_by_side(threading.Thread, digest),
 "processes": lambda: side_by_side(multiprocessing.get_context("fork").Process, kernel)}[sys.argv[1]]()
