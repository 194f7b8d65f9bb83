// vectors temporaries|reused|log|window STEPS: the standard containers, with and without a flaw.
#include "support/work.h"

#include <map>
#include <string>
#include <vector>

static volatile double sink;

// Each array is small enough for the heap, which shrinks when all are freed.
KEPT static void calc_forces(std::vector<std::vector<double>> &arrays)
{
    arrays.resize(48);
    for (auto &array : arrays)
        array.assign(60000, 1.0);
    sink = arrays.back().back();
}

KEPT static void log_step(std::map<long, std::string> &log, long step)
{
    for (long i = 0; i < 2000; i++)
        log.emplace(2000 * step + i, std::string(400, 'x'));
}

int main(int, char **words)
{
    std::string shape = words[1];
    std::vector<std::vector<double>> arrays;
    std::map<long, std::string> log;
    for (long step = 0; step < std::stol(words[2]); step++) {
        if (shape == "log" || shape == "window")
            log_step(log, step);
        else
            calc_forces(arrays);
        if (shape == "temporaries")
            arrays.clear();
        if (shape == "window")
            log.clear();
        work(0.008);
    }
}
