// Loops of one thread that are quick only while libc believes that there is no other.
// Prints the nanoseconds of one step of the loop that the argument names.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

namespace
{

constexpr long steps = 20000000;
volatile long sink;

// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is what is timed.
__attribute__((noinline)) int read_through(std::shared_ptr<int> copy)
{
    return *copy;
}

void copy_pointers()
{
    auto pointer = std::make_shared<int>(1);
    for (long step = 0; step < steps; step++)
        sink = read_through(pointer);
}

void read_characters()
{
    FILE *zeroes = fopen("/dev/zero", "r");
    for (long step = 0; zeroes && step < steps; step++)
        sink = getc(zeroes);
}

// A batch overflows the thread's cache, and so reaches the arena and its lock.
void allocate_batches()
{
    constexpr int batch = 1000;
    static void *volatile blocks[batch];
    for (long step = 0; step < steps; step += 2 * batch) {
        for (auto &block : blocks)
            block = malloc(48);
        for (auto &block : blocks)
            free(block);
    }
}

} // namespace

int main(int count, char **words)
{
    std::string name = count == 2 ? words[1] : "";
    void (*loop)() = name == "shared_ptr" ? copy_pointers
                     : name == "getc"     ? read_characters
                     : name == "malloc"   ? allocate_batches
                                          : nullptr;
    if (!loop) {
        fputs("usage: loops shared_ptr|getc|malloc\n", stderr);
        return 2;
    }
    auto start = std::chrono::steady_clock::now();
    loop();
    std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    printf("%f\n", taken.count() / steps);
}
