/* heddle's own exit statuses. */
#pragma once

enum {
    HD_STATUS_OK = 0,
    HD_STATUS_FAILED = 1,
    HD_STATUS_WRONG_CALL = 2,
    HD_STATUS_HUNG = 124,
    HD_STATUS_NOT_STARTED = 125,
    HD_STATUS_NOT_EXECUTABLE = 126,
    HD_STATUS_NOT_FOUND = 127,
    /* Plus a signal's number: heddle is to die of that signal. */
    HD_STATUS_SIGNALLED = 256,
};
