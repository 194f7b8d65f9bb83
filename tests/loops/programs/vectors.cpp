// Without optimisation its time is spread over the library's little functions.
#include "support/work.h"

#include <algorithm>
#include <vector>

KEPT static void scale(std::vector<int> &values)
{
    auto shrink = [](int value) { return value / 3 + 7; };
    std::transform(values.begin(), values.end(), values.begin(), shrink); // scale
}

int main()
{
    std::vector<int> values(50000);
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.6)
        scale(values);
}
