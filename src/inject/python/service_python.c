/* Gives stacks their Python frames. Signal-safe. */
#include "inject/python/interpreter.h"
#include "inject/python/mixed_stack.h"
#include "inject/python/naming.h"
#include "inject/python/script_end.h"

static void process_start(bool forked)
{
    if (forked)
        hd_python_forget_names();
    hd_python_find();
    hd_script_end_start();
}

const hd_service hd_service_python = {.process_start = process_start,
                                      .thread_start = hd_python_forget_state,
                                      .shape = hd_python_shape};
