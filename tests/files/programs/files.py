"""Buffered, unbuffered and text files."""

import os

with open("data.txt", "w") as text:
    for number in range(20000):
        print(number, number * 0.5, file=text)
with open("data.bin", "wb", buffering=0) as raw:
    for _ in range(100):
        raw.write(b"12345678")
    os.fsync(raw.fileno())
with open("data.txt") as text:
    print(sum(1 for _ in text))
