/* The entry point behind heddle/heddle.h. */
#include "heddle/heddle.h"
#include "inject/annotations/regions.h"
#include "inject/fault/waits.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/process.h"
#include "inject/sample/sampler.h"

HD_EXPORT void heddle_request(int request, const char *text);

void heddle_request(int request, const char *text)
{
    if (!hd_process_is_measured())
        hd_start_once();
    hd_thread *self = hd_thread_self;
    if (request == HEDDLE_REGION_BEGIN_ && self)
        hd_region_begin(self, text);
    else if (request == HEDDLE_REGION_END_ && self)
        hd_region_end(self);
    else if (request == HEDDLE_PAUSE_ || request == HEDDLE_RESUME_)
        hd_sampler_set_paused(request == HEDDLE_PAUSE_);
    else if (request == HEDDLE_PROGRESS_)
        hd_waits_mark_progress();
}
