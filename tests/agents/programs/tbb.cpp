// oneTBB's constructs on two threads, with known paths and waits. The argument names the case.
#include "spin.h"

#include <cassert>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/parallel_reduce.h>
#include <tbb/task.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <thread>

extern "C" {

FRAME void plain_loop()
{
    tbb::parallel_for(0, 100, [](int) { leaf(0.002); });
    STAY();
}

FRAME void reduction()
{
    int sum = tbb::parallel_reduce(
        tbb::blocked_range<int>(1, 101), 0,
        [](auto range, int part) {
            for (int i = range.begin(); i < range.end(); i++) {
                leaf(0.002);
                part += i;
            }
            return part;
        },
        std::plus<>());
    if (sum != 5050)
        std::abort();
}

FRAME void pipeline()
{
    int left = 50;
    auto source = [&](tbb::flow_control &control) {
        if (left-- == 0)
            control.stop();
        return left;
    };
    tbb::parallel_pipeline(
        4, tbb::make_filter<void, int>(tbb::filter_mode::serial_in_order, source) &
               tbb::make_filter<int, void>(tbb::filter_mode::parallel, [](int) { leaf(0.002); }));
    STAY();
}

FRAME void graph()
{
    tbb::flow::graph flow;
    auto body = [](int value) {
        leaf(0.002);
        return value;
    };
    tbb::flow::function_node<int, int> first(flow, tbb::flow::unlimited, body),
        second(flow, tbb::flow::serial, body, tbb::flow::node_priority_t(1));
    tbb::flow::make_edge(first, second);
    for (int i = 0; i < 25; i++)
        first.try_put(i);
    flow.wait_for_all();
}

FRAME void divide(int depth, double seconds)
{
    if (depth == 0) {
        if (seconds > 0)
            leaf(seconds);
    } else {
        tbb::task_group group;
        for (int half = 0; half < 2; half++)
            group.run([=] { divide(depth - 1, seconds); });
        group.wait();
    }
    STAY();
}

FRAME void tasks(int depth, double seconds)
{
    divide(depth, seconds);
    STAY();
}

// A suspended task may go on on another thread.
FRAME void suspending()
{
    std::atomic<int> finished{0};
    tbb::parallel_for(0, 50, [&](int) {
        tbb::task::suspend(
            [&](auto point) { std::thread([point] { tbb::task::resume(point); }).detach(); });
        finished++;
    });
    assert(finished == 50);
}

FRAME void throwing()
{
    int caught = 0;
    for (int round = 0; round < 200; round++) {
        try {
            tbb::parallel_for(0, 100, [](int i) {
                if (i % 10 == 3)
                    throw std::runtime_error("expected");
            });
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    assert(caught == 200);
}
}

int main(int count, char **arguments)
{
    std::string wanted = arguments[1];
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 2);
    tbb::task_arena(2).execute([&] {
        tbb::parallel_for(0, 20, [](int) { brief(0.001); });
        if (wanted == "loops") {
            plain_loop();
            reduction();
            pipeline();
            graph();
        } else if (wanted == "tasks") {
            tasks(count > 2 ? std::stoi(arguments[2]) : 8, count > 2 ? 0 : 0.002);
        } else if (wanted == "suspend") {
            suspending();
            plain_loop();
        } else {
            throwing();
            serial(0.5);
        }
    });
}
