"""Until the file "go" exists, makes writes that are larger than their pipe, or starts brief threads."""

import os
import subprocess
import sys
import threading
from pathlib import Path

DATA = bytes(8 << 20)
reader = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
Path("ready.0").touch()
while not Path("go").exists():
    if sys.argv[1] == "writes":
        assert os.write(reader.stdin.fileno(), DATA) == len(DATA)
    else:
        thread = threading.Thread(target=sum, args=[range(100000)])
        thread.start()
        thread.join()
reader.communicate()
