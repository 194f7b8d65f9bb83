/* Turns a sample's physical frames into its logical path and state. Signal-safe. */
#pragma once

#include "inject/sample/path.h"

void hd_logical_shape(hd_sample *sample);
