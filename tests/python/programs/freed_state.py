"""Threads follow one another, and the start of each one's state is overwritten once Python has freed it.
The rest still names the thread, whose id the next one gets."""
import ctypes, os, threading, time

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p


def work(seen):
    state = ctypes.pythonapi.PyThreadState_Get()
    seen += [state, libc.malloc_usable_size(ctypes.c_void_p(state))]
    end = time.thread_time() + 0.02
    while time.thread_time() < end:
        sum(range(1000))


junk = ctypes.create_string_buffer(b"\x10" * 256)
pointers = (ctypes.c_void_p * 12)(*[ctypes.addressof(junk)] * 12)
overwritten = 0
for _ in range(10):
    seen = []
    thread = threading.Thread(target=work, args=(seen,))
    thread.start()
    thread.join()
    while os.path.exists(f"/proc/self/task/{thread.native_id}"):
        time.sleep(0.001)
    state, size = seen
    if any(libc.malloc(size) == state for _ in range(200)):
        ctypes.memmove(state, pointers, ctypes.sizeof(pointers))
        overwritten += 1
print(overwritten)
