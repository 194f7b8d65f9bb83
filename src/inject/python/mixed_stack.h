/* Puts a thread's Python frames in the place of the interpreter's own. Signal-safe. */
#pragma once

#include "inject/sample/path.h"

void hd_python_shape(hd_sample *sample);
