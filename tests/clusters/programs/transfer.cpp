// A task hands its completion to another, for which inline code asks oneTBB for the running task.
#define TBB_PREVIEW_TASK_GROUP_EXTENSIONS 1
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/version.h>

#include <cstdio>

#if TBB_VERSION_MAJOR >= 2023
int main()
{
    // With one thread, a transfer that is lost lets "last" run first.
    tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
    tbb::task_group group;
    tbb::task_handle inner = group.defer([] { std::puts("inner"); });
    tbb::task_handle first = group.defer([&] {
        tbb::task_group::transfer_this_task_completion_to(inner);
        group.run(std::move(inner));
    });
    tbb::task_handle last = group.defer([] { std::puts("last"); });
    tbb::task_group::set_task_order(first, last);
    group.run(std::move(last));
    group.run(std::move(first));
    group.wait();
}
#endif
