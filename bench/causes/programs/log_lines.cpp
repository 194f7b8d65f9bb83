/* Ends each line of a log with std::endl, or with any argument with a newline. */
#include <cmath>
#include <cstdio>
#include <fstream>

static __attribute__((noinline)) void write_line(std::ostream &log, bool cured)
{
    log << "step";
    if (cured)
        log << '\n';
    else
        log << std::endl;
}

int main(int count, char **)
{
    std::ofstream log("lines.log");
    volatile double sum = 0;
    for (int step = 0; step < 800000; step++) {
        for (int i = 0; i < 30; i++)
            sum = std::sin(sum + i);
        write_line(log, count > 1);
    }
    std::remove("lines.log");
}
