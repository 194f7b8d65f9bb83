// atomic_waits lock|own|starved|event COUNT: two threads that wait with C++20's std::atomic::wait.
#include "blame/programs/work.h"

#include <atomic>
#include <cstdlib>
#include <string>
#include <thread>

// The linter reads every program as C++17.
#ifdef __cpp_lib_atomic_wait

extern "C" {
WORK(locked_work)
WORK(serial_work)
}

struct alignas(128) atomic_lock {
    std::atomic<int> held{0};

    void lock()
    {
        while (held.exchange(1))
            held.wait(1);
    }

    void unlock()
    {
        held = 0;
        held.notify_one();
    }
};

__attribute__((noinline)) static void update_table(atomic_lock *guard, long count)
{
    for (long i = 0; i < count; i++) {
        guard->lock();
        locked_work(0.002);
        guard->unlock();
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    std::string shape = argv[1];
    long count = std::strtol(argv[2], nullptr, 10);
    if (shape == "event") {
        std::atomic<int> stage{1};
        std::thread waiter([&] { stage.wait(1); });
        serial_work(0.002 * static_cast<double>(count));
        stage = 2;
        stage.notify_one();
        waiter.join();
        return 0;
    }
    atomic_lock guards[2];
    if (shape == "starved") {
        guards[0].lock();
        std::thread starved(update_table, &guards[0], count);
        locked_work(0.002 * static_cast<double>(count));
        guards[0].unlock();
        starved.join();
        return 0;
    }
    std::thread other(update_table, &guards[shape == "own"], count);
    update_table(&guards[0], count);
    other.join();
    return 0;
}

#endif
