"""Calls and loops 30 frames deep, and prints the seconds that they took."""

import time


def descend(depth: int) -> int:
    return descend(depth - 1) if depth else sum(i * i for i in range(200))


start = time.perf_counter()
for _ in range(150_000):
    descend(30)
print(time.perf_counter() - start)
