/* Tells the hang watch which lock a thread waits for, and who holds it. Signal-safe. */
#pragma once

#include "inject/fault/thread_obstacle.h"

hd_thread_obstacle hd_thread_obstacle_of(hd_thread *thread, bool is_asleep);
