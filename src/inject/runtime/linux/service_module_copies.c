/* Copies into the run's folder the binaries that the merge may not find at their paths: a program
 * that has been replaced, one that a script or a launcher has chosen and may rebuild or remove, and
 * whatever runs in a container. One process copies each. All but process_start may run in a signal
 * handler. */
#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/format/options.h"
#include "core/format/starter.h"
#include "core/job/run_folder.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/linux/syscall.h"
#include "core/os/memory.h"
#include "core/os/spin_lock.h"
#include "core/unwind/modules.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define OWN_PROGRAM "/proc/self/exe"
#define LARGEST_BYTES (256 << 20)
#define PIECE_BYTES (256 << 10)
#define PATIENCE_NS (5 * HD_SECOND)
#define LONGEST_INTERVAL_NS (60 * HD_SECOND)

static uint32_t program_id;
static bool stays_in_place, is_in_container;
static heddle_spinlock copying;
static uint64_t due_ns;
static uint8_t is_settled[HD_MODULE_LIMIT / 8 + 1]; /* a bit for each module */

static long open_for_reading(const char *path)
{
    return HD_SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* The magic number comes last, so that a copy that was cut short is no ELF file. */
static bool copy_bytes(long from, int to, uint64_t size)
{
    char *piece = hd_os_map(PIECE_BYTES);
    if (!piece)
        return false;
    uint64_t done = SELFMAG;
    for (long got; done < size && (got = HD_SYSCALL(pread64, from, piece, PIECE_BYTES, done)) > 0 &&
                   hd_file_write_at(to, piece, (size_t)got, done) == 0;)
        done += (uint64_t)got;
    hd_os_unmap(piece, PIECE_BYTES);
    return done == size && hd_file_write_at(to, ELFMAG, SELFMAG, 0) == 0;
}

static int create_copy(const hd_module *module)
{
    char name[sizeof HD_FOLDER_MODULES "/" + 2 * sizeof module->build_id];
    hd_string_builder builder = hd_string_builder_start(name, sizeof name);
    hd_append(&builder, HD_FOLDER_MODULES "/");
    for (uint32_t i = 0; i < module->build_id_size; i++)
        hd_append_format(&builder, "%x%x", module->build_id[i] >> 4U, module->build_id[i] & 0xfU);
    int folder = hd_folder_open_own(hd_process_header()->parts);
    if (folder < 0)
        return folder;
    hd_folder_make_in(folder, HD_FOLDER_MODULES);
    int file = hd_file_open_in(folder, name, HD_FILE_NEW);
    hd_file_close(folder);
    return file;
}

static void copy(const hd_module *module, const char *path)
{
    long from = open_for_reading(path);
    if (from < 0)
        return;
    uint64_t size = hd_file_describe((int)from).size;
    int to = size <= LARGEST_BYTES ? create_copy(module) : -1;
    /* The checkpoints need the room more. The name stays, so that no other process tries. */
    if (to >= 0 && !copy_bytes(from, to, size))
        HD_SYSCALL(ftruncate, to, 0);
    if (to >= 0)
        hd_file_close(to);
    HD_SYSCALL(close, from);
}

static bool is_replaced(const hd_module *program)
{
    struct stat running = {0}, named = {0};
    return HD_SYSCALL(newfstatat, AT_FDCWD, OWN_PROGRAM, &running, 0) == 0 &&
           (HD_SYSCALL(newfstatat, AT_FDCWD, program->path, &named, 0) != 0 ||
            named.st_ino != running.st_ino);
}

static void consider(const hd_module *module)
{
    uint8_t *byte = &is_settled[module->id / 8], bit = (uint8_t)(1U << module->id % 8);
    bool is_program = module->id == program_id;
    if (*byte & bit || !module->build_id_size || *module->path != '/' ||
        !hd_process_has_described(module->id))
        return;
    if (is_in_container ? module->code_class != HD_CLASS_HEDDLE
                        : !stays_in_place || is_replaced(module)) {
        *byte |= bit;
        copy(module, is_program ? OWN_PROGRAM : module->path);
    }
}

static void copy_modules(void)
{
    const hd_module *module;
    for (uint32_t id = 1; is_in_container && (module = hd_module_by_id(id)); id++)
        consider(module);
    module = hd_module_by_id(program_id);
    if (module && module->code_class == HD_CLASS_USER)
        consider(module);
    hd_spin_release(&copying);
}

static void tick(uint64_t elapsed_ns)
{
    if (elapsed_ns < due_ns || !hd_spin_try(&copying))
        return;
    due_ns = elapsed_ns + HD_MIN(elapsed_ns, LONGEST_INTERVAL_NS);
    copy_modules();
}

static void process_end(__attribute__((unused)) hd_ending ending)
{
    if (hd_spin_acquire_within(&copying, PATIENCE_NS))
        copy_modules();
}

static void process_start(bool forked)
{
    due_ns = HD_SECOND;
    hd_spin_release(&copying);
    /* Under `ld.so ./program` the kernel's executable is the loader. */
    const hd_module *program =
        !forked && getauxval(AT_BASE) ? hd_module_find(getauxval(AT_ENTRY)) : NULL;
    if (!program)
        return;
    const char *named = getenv(HD_VARIABLE_PROGRAM);
    program_id = program->id;
    /* A job that only its site wants recorded must not pay for a copy that may never be needed. */
    stays_in_place = (named && strcmp(named, program->path) == 0) || hd_is_in_sites_job();
    is_in_container = getenv(HD_VARIABLE_ENTERED);
}

const hd_service hd_service_module_copies = {
    .process_start = process_start, .process_end = process_end, .tick = tick};
