/* Signal-safe. */
#include "inject/python/naming.h"

#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "inject/python/interpreter.h"
#include "inject/runtime/process.h"

#include <string.h>

#define SLOTS 4096
#define FIRST_NUMBERED 12 /* the version */
#define OWNER_SALT 0x6f776e6572ULL
/* Of a file's name. Names that programs make up for code are shorter. */
#define TELLING_BYTES 48

/* Any thread or handler may write a slot. One that is half written matches no key. */
static struct {
    _Atomic uint64_t key_and_value, value;
} slots[SLOTS];

void hd_python_forget_names(void)
{
    if (hd_own_python)
        memset(slots, 0, sizeof slots);
}

/* 0 if it is not known. */
static uint64_t recall(uint64_t key)
{
    uint64_t value = atomic_load_explicit(&slots[key % SLOTS].value, memory_order_acquire);
    return key && (slots[key % SLOTS].key_and_value ^ value) == key ? value : 0;
}

static uint64_t remember(uint64_t key, uint64_t value)
{
    if (key) {
        atomic_store_explicit(&slots[key % SLOTS].key_and_value, key ^ value, memory_order_relaxed);
        atomic_store_explicit(&slots[key % SLOTS].value, value, memory_order_release);
    }
    return value;
}

/* Code that `exec` makes and drops often gets the very addresses of the code before it. */
static uint64_t code_key(hd_python_reader *reader, const hd_python_code *code)
{
    if (reader->python->at.minor >= FIRST_NUMBERED)
        return code->key;
    char file[TELLING_BYTES];
    hd_python_read_text(reader, code->file, file, sizeof file);
    return hd_hash_bytes(code->key, file, strlen(file));
}

uint64_t hd_python_place_key(hd_python_reader *reader, const hd_python_code *code)
{
    return hd_hash_pair(code_key(reader, code), (uint32_t)code->offset);
}

static bool may_recall(const hd_python_reader *reader, bool is_call)
{
    return is_call || reader->python->at.minor >= FIRST_NUMBERED;
}

static HD_NOINLINE hd_frame read_frame(hd_python_reader *reader, const hd_python_code *code)
{
    char name[HD_PYTHON_NAME_BYTES], file[HD_PYTHON_FILE_BYTES];
    if (!hd_python_read_text(reader, code->name, name, sizeof name))
        return 0;
    hd_python_read_text(reader, code->file, file, sizeof file);
    hd_frame frame =
        hd_process_source_frame(HD_FRAME_PYTHON, name, file, hd_python_line(reader, code));
    return frame ? frame : hd_marker_frame(HD_MARKER_OTHER);
}

hd_frame hd_python_frame_of(hd_python_reader *reader, const hd_python_code *code, bool is_call)
{
    uint64_t key = may_recall(reader, is_call) ? hd_python_place_key(reader, code) : 0;
    hd_frame known = recall(key);
    return known ? known : remember(key, read_frame(reader, code));
}

static HD_NOINLINE hd_python_owner read_owner(hd_python_reader *reader, const hd_python_code *code)
{
    char file[HD_PYTHON_FILE_BYTES];
    hd_python_read_text(reader, code->file, file, sizeof file);
    if (hd_starts_with(file, "<frozen importlib._bootstrap"))
        return HD_PYTHON_OF_IMPORT;
    if (strcmp(hd_file_name(file), "distributed_c10d.py") == 0)
        return HD_PYTHON_OF_TORCH_COLLECTIVES;
    hd_code_class code_class = hd_classify_file(file);
    /* Libraries make code of the name "<string>" as they are imported. */
    return code_class == HD_CLASS_USER && *file != '<' ? HD_PYTHON_OF_USER
           : code_class == HD_CLASS_MPI4PY             ? HD_PYTHON_OF_MPI4PY
           : code_class == HD_CLASS_INTERPRETER        ? HD_PYTHON_OF_INTERPRETER
                                                       : HD_PYTHON_OF_LIBRARY;
}

hd_python_owner hd_python_owner_of(hd_python_reader *reader, const hd_python_code *code,
                                   bool is_call)
{
    uint64_t key = may_recall(reader, is_call) ? code_key(reader, code) ^ OWNER_SALT : 0;
    uint64_t known = recall(key);
    return (hd_python_owner)((known ? known : remember(key, read_owner(reader, code) + 1)) - 1);
}

uint64_t hd_python_digest(hd_thread *self)
{
    hd_python_look look;
    hd_python_reader *reader = hd_python_look_begin(&look, self, HD_PYTHON_CALLING);
    hd_python_cursor cursor = hd_python_cursor_at(reader, hd_python_known_state(reader, self));
    uint64_t digest = 0;
    for (hd_python_step step; (step = hd_python_next(reader, &cursor)) <= HD_PYTHON_ENTRY;) {
        if (step == HD_PYTHON_FRAME)
            digest = hd_hash_pair(digest, hd_python_place_key(reader, &cursor.code));
    }
    return digest;
}
