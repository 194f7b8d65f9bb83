/* Replaces the runs of runtime frames in a sample with what their agents say. Signal-safe. */
#pragma once

#include "heddle/agent.h"
#include "inject/sample/path.h"

typedef struct {
    /* In: the frames are those inside a task, not a whole stack. Out: an agent may have set it. */
    heddle_origin origin;
    bool wants_state; /* in */
    heddle_state state;
    bool starts_in_runtime; /* the outermost frames were a runtime's, and no origin explains them */
} hd_runs;

/* False if a runtime was between states. The frames are then half edited. */
bool hd_runs_map(hd_sample *sample, hd_runs *runs);

/* heddle_services.step */
bool hd_run_step(const heddle_run *run, int index, heddle_frame *frame);
