import os


def save(file):
    for _ in range(300):
        os.write(file, b"a")  # first
        os.write(file, b"bb")  # second


file = os.open("out", os.O_WRONLY | os.O_CREAT)
save(file)
