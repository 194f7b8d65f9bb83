/* Holds heddle's idea of the interpreter that loads this library against its real headers. */
#define Py_BUILD_CORE_MODULE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "core/python/exception.h"

#include <dlfcn.h>

static int mistakes;

static void expect(const char *what, size_t heddles, size_t real)
{
    if (heddles != real)
        mistakes += printf("%s is %zu, not %zu\n", what, real, heddles) > 0;
}

#define AT(field, type, member) expect(#field, python.at.field, offsetof(type, member))
#define PAST_HEAD(offset, type, member) \
    expect(#member, sizeof(PyObject) + (offset), offsetof(type, member))

static bool read_own(hd_python_reader *reader, uint64_t address, void *copy, size_t size)
{
    (void)reader;
    return memcpy(copy, (const void *)address, size);
}

static hd_address_range look_up(const char *name, void *context)
{
    uintptr_t start = (uintptr_t)dlsym(context, name);
    return (hd_address_range){start, start};
}

static hd_python python;

static void check_frames(void)
{
#if PY_MINOR_VERSION < 11
    AT(thread_frame, PyThreadState, frame);
    AT(frame_caller, PyFrameObject, f_back);
    AT(frame_code, PyFrameObject, f_code);
    AT(frame_instruction, PyFrameObject, f_lasti);
    AT(code_name, PyCodeObject, co_name);
#else
    AT(frame_caller, _PyInterpreterFrame, previous);
    AT(frame_owner, _PyInterpreterFrame, owner);
    AT(code_name, PyCodeObject, co_qualname);
    AT(code_bytecode, PyCodeObject, co_code_adaptive);
    PAST_HEAD(HD_PYTHON_FRAME_OBJECT_FRAME, PyFrameObject, f_frame);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT(thread_frame, PyThreadState, cframe);
    AT(c_frame_current, _PyCFrame, current_frame);
    AT(c_frame_caller, _PyCFrame, previous);
    AT(frame_code, _PyInterpreterFrame, f_code);
    AT(frame_instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    AT(thread_frame, PyThreadState, current_frame);
    AT(frame_code, _PyInterpreterFrame, f_executable);
    AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    AT(frame_copy, _PyInterpreterFrame, tlbc_index);
    AT(code_copies, PyCodeObject, co_tlbc);
#endif
}

static void check_threads(void)
{
    AT(first_interpreter, _PyRuntimeState, interpreters.head);
    AT(next_interpreter, PyInterpreterState, next);
    AT(next_thread, PyThreadState, next);
    AT(thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION < 11
    AT(first_thread, PyInterpreterState, tstate_head);
#else
    AT(first_thread, PyInterpreterState, threads.head);
#endif
#if PY_MINOR_VERSION >= 12
    AT(thread_exception, PyThreadState, current_exception);
#endif
    size_t condition = offsetof(struct _gil_runtime_state, cond);
    expect("holder", condition - HD_GIL_HOLDER_BEFORE,
           offsetof(struct _gil_runtime_state, last_holder));
    expect("locked", condition - HD_GIL_LOCKED_BEFORE, offsetof(struct _gil_runtime_state, locked));
}

static void check_objects(void)
{
    AT(code_file, PyCodeObject, co_filename);
    AT(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 9
    AT(code_lines, PyCodeObject, co_lnotab);
#else
    AT(code_lines, PyCodeObject, co_linetable);
#endif
    AT(object_size, PyVarObject, ob_size);
    AT(object_type, PyObject, ob_type);
    AT(tuple_items, PyTupleObject, ob_item);
    AT(text_length, PyASCIIObject, length);
    AT(text_state, PyASCIIObject, state);
    expect("text_ascii", python.at.text_ascii, sizeof(PyASCIIObject));
    PAST_HEAD(HD_PYTHON_TYPE_NAME, PyTypeObject, tp_name);
    PAST_HEAD(HD_PYTHON_TYPE_BASE, PyTypeObject, tp_base);
    PAST_HEAD(HD_PYTHON_EXCEPTION_ARGUMENTS, PyBaseExceptionObject, args);
    size_t notes = PY_MINOR_VERSION < 11 ? sizeof(void *) : 0;
    PAST_HEAD(HD_PYTHON_EXCEPTION_TRACEBACK - notes, PyBaseExceptionObject, traceback);
    PAST_HEAD(HD_PYTHON_ERROR_FILE - notes, PyOSErrorObject, filename);
    PAST_HEAD(HD_PYTHON_TRACEBACK_FRAME, PyTracebackObject, tb_frame);
    PAST_HEAD(HD_PYTHON_TRACEBACK_OFFSET, PyTracebackObject, tb_lasti);
}

int count_mistakes(void)
{
    hd_python_reader reader = {.read = read_own};
    expect("support", hd_python_describe(&reader, look_up, RTLD_DEFAULT, &python),
           HD_PYTHON_READABLE);
    expect("version", python.at.minor, PY_MINOR_VERSION);
    check_frames();
    check_threads();
    check_objects();
    return mistakes;
}
