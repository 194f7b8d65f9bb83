#include "inject/python/cpython.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"
#include "inject/interpose/linux/definitions.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/types.h>

#define NONE (-1)
#define TYPE_OF_OBJECT 8
#define REFERENCE_TAGS 3 /* the low bits of a frame's pointer to its code, from 3.14 */

/* Offsets in 64-bit builds, from each version's headers. */
typedef struct {
    const char *version;
    int in_thread, in_c_frame; /* the way to the innermost frame */
    int caller, code, instruction;
    int index_unit; /* where `instruction` is an index; else it points into `bytecode` */
    int bytecode, file, name, first_line;
} layout;

static const layout layouts[] = {
    {"3.9.", 24, NONE, 24, 32, 104, 1, NONE, 104, 112, 40},
    {"3.10.", 24, NONE, 24, 32, 96, 2, NONE, 104, 112, 40},
    {"3.11.", 56, 8, 48, 32, 56, 0, 184, 112, 120, 72},
    {"3.12.", 56, 0, 8, 0, 56, 0, 192, 112, 120, 68},
    {"3.13.", 72, NONE, 8, 0, 56, 0, 200, 112, 120, 68},
    {"3.14.", 72, NONE, 8, 0, 56, 0, 208, 112, 120, 68},
};

static const layout *at;
static const char *code_type;
static const char *(*version)(void);
static int (*is_initialized)(void);
static const char *(*own_thread)(void);
static int (*line_at)(const char *code, int instruction);
static ssize_t (*length_of)(const char *text);
static uint32_t (*character_of)(const char *text, ssize_t index);

static bool find(const char *name, void *pointer)
{
    void *found = hd_definition_in(name, RTLD_DEFAULT);
    memcpy(pointer, &found, sizeof found);
    return found;
}

bool hd_cpython_find(void)
{
    void *unused;
    /* Only free-threaded builds, and those that trace references, have the last two. */
    if (!find("Py_GetVersion", &version) || !find("Py_IsInitialized", &is_initialized) ||
        !find("PyGILState_GetThisThreadState", &own_thread) || !find("PyCode_Type", &code_type) ||
        !find("PyCode_Addr2Line", &line_at) || !find("PyUnicode_GetLength", &length_of) ||
        !find("PyUnicode_ReadChar", &character_of) || find("_Py_DecRefShared", &unused) ||
        find("PyModule_Create2TraceRefs", &unused))
        return false;
    for (size_t i = 0; i < HD_COUNT(layouts); i++) {
        if (strncmp(version(), layouts[i].version, strlen(layouts[i].version)) == 0)
            at = &layouts[i];
    }
    return at;
}

static const char *pointer_in(const char *object, int offset)
{
    return object && offset != NONE ? *(const char *const *)(object + offset) : object;
}

static int number_in(const char *object, int offset)
{
    return *(const int *)(object + offset);
}

/* Frames that only mark an entry from C have no code. */
static hd_cpython_frame first_with_code(const char *frame)
{
    for (; frame; frame = pointer_in(frame, at->caller)) {
        const char *code = (const char *)((uintptr_t)pointer_in(frame, at->code) & ~REFERENCE_TAGS);
        if (pointer_in(code, TYPE_OF_OBJECT) != code_type)
            continue;
        return (hd_cpython_frame){
            frame, code,
            at->index_unit ? number_in(frame, at->instruction) * at->index_unit
                           : (int)(pointer_in(frame, at->instruction) - (code + at->bytecode))};
    }
    return (hd_cpython_frame){0};
}

hd_cpython_frame hd_cpython_innermost(void)
{
    const char *thread = is_initialized() ? own_thread() : NULL;
    return first_with_code(pointer_in(pointer_in(thread, at->in_thread), at->in_c_frame));
}

hd_cpython_frame hd_cpython_caller(hd_cpython_frame frame)
{
    return first_with_code(pointer_in(frame.frame, at->caller));
}

/* More than the address, which new code takes over once the old is freed. */
uint64_t hd_cpython_key(hd_cpython_frame frame)
{
    uint64_t names = hd_hash_pair((uintptr_t)pointer_in(frame.code, at->file),
                                  (uintptr_t)pointer_in(frame.code, at->name));
    uint64_t place =
        (uint64_t)number_in(frame.code, at->first_line) << 32 | (uint32_t)frame.instruction;
    return hd_hash_pair(hd_hash_pair((uintptr_t)frame.code, names), place);
}

uint32_t hd_cpython_line(hd_cpython_frame frame)
{
    int line = line_at(frame.code, frame.instruction);
    return line > 0 ? (uint32_t)line : 0;
}

/* As UTF-8. Python's own encoder would allocate. */
static void append_text(hd_string_builder *builder, const char *text)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    for (ssize_t i = 0, length = length_of(text); i < length; i++) {
        uint32_t point = character_of(text, i);
        int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        if (point >= 0xdc80 && point <= 0xdcff) /* a byte of a file name that was no UTF-8 */
            more = 0;
        char bytes[5] = {(char)(leads[more] | point >> 6 * more)};
        for (int j = 1; j <= more; j++)
            bytes[j] = (char)(0x80 | (point >> 6 * (more - j) & 0x3f));
        hd_append(builder, bytes);
    }
}

void hd_cpython_append_function(hd_string_builder *builder, hd_cpython_frame frame)
{
    append_text(builder, pointer_in(frame.code, at->name));
}

void hd_cpython_append_file(hd_string_builder *builder, hd_cpython_frame frame)
{
    append_text(builder, pointer_in(frame.code, at->file));
}
