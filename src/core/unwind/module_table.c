/* A record for each file ever seen, reused when the file is loaded again, and a list of those that
 * are loaded now. One thread at a time adds; any thread reads, and any drops. */
#include "core/unwind/module_table.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"
#include "core/os/clock.h"
#include "core/os/images.h"
#include "core/os/memory.h"
#include "core/os/task.h"

#include <string.h>

#define RECORDS_MAX (1U << HD_MODULE_INDEX_BITS)
#define PATH_BYTES_MAX ((size_t)RECORDS_MAX * 256)
#define PAUSES_FOR_LISTING 8
#define PAUSES_FOR_READERS 50000
#define PAUSES_FOR_INSISTING 20000
#define LISTINGS_FOR_INSISTING 3
#define TRIES_FOR_SEARCHING 4
/* A whole listing costs system calls for each library, so with this many it must be rare. */
#define MANY_PLACES 256

typedef struct {
    hd_module module;
    hd_loaded_image image;
    uint64_t file_hash;
    _Atomic hd_module_index latest; /* of the records with this record's index as their id */
} record;

/* Apart from the records, so that a search touches little memory. */
typedef struct {
    _Atomic uintptr_t start, end;
    _Atomic hd_module_index index; /* 0 for a free place */
} place;

uint64_t hd_module_frame_base[RECORDS_MAX];
_Atomic uint64_t hd_modules_generation;
_Atomic uint32_t hd_modules_unloading;

static record *records;
static place *places;
static char *paths;
static size_t path_bytes;
static _Atomic uint32_t last_record, place_count, readers;
static _Atomic int lister; /* the thread that is listing, or 0 */
static atomic_bool must_list, is_full;

/* Grows with each listing that was due, since that may have been given up or misled. */
static _Atomic uint64_t doubts;

static place *find_place(uintptr_t address, hd_module_index *index)
{
    for (place *at = places, *end = at + place_count; at != end; at++) {
        if (address < at->start || address >= at->end)
            continue;
        *index = at->index;
        if (*index && hd_address_range_holds(records[*index].image.extent, address, 1) &&
            !hd_address_range_holds(records[*index].image.gap, address, 1))
            return at;
    }
    *index = 0;
    return NULL;
}

hd_module_index hd_modules_search(uintptr_t address)
{
    hd_module_index index;
    find_place(address, &index);
    return index;
}

static bool drop_if_unloaded(place *at, hd_module_index index)
{
    if (hd_loaded_image_present(&records[index].image))
        return false;
    /* First, since whoever finds the place free takes the old rules to be void. */
    hd_modules_generation++;
    atomic_compare_exchange_strong(&at->index, &index, 0);
    must_list = true;
    return true;
}

void hd_modules_drop_unloaded(void)
{
    for (uint32_t i = 0; i < place_count; i++) {
        hd_module_index index = places[i].index;
        if (index)
            drop_if_unloaded(&places[i], index);
    }
}

static bool is_known(uintptr_t key)
{
    hd_module_index index = hd_modules_search(key);
    return index && records[index].image.key == key;
}

static bool is_loaded(hd_module_index index)
{
    return hd_modules_search(records[index].image.extent.start) == index;
}

/* A file that dlmopen has loaded twice has two records with one id. 0 when the table is full. */
static hd_module_index record_for(const hd_loaded_image *image, const char *path)
{
    size_t path_size = strlen(path) + 1;
    uint64_t hash =
        hd_hash_bytes(hd_hash_bytes(0, path, path_size), image->build_id, image->build_id_size);
    uint32_t id = 0;
    for (hd_module_index index = 1; index <= last_record; index++) {
        if (records[index].file_hash != hash || strcmp(records[index].module.path, path) != 0)
            continue;
        if (!is_loaded(index))
            return index;
        id = records[index].module.id;
    }
    hd_module_index index = last_record + 1;
    if (index == RECORDS_MAX || path_size > PATH_BYTES_MAX - path_bytes) {
        is_full = true;
        return 0;
    }
    hd_module *module = &records[index].module;
    module->id = id ? id : index;
    module->path = memcpy(paths + path_bytes, path, path_size);
    path_bytes += path_size;
    module->code_class = hd_classify_module(path);
    module->build_id_size = HD_MIN(image->build_id_size, sizeof module->build_id);
    memcpy(module->build_id, image->build_id, module->build_id_size);
    records[index].file_hash = hash;
    last_record = index;
    return index;
}

static void add(const hd_loaded_image *image, const char *path)
{
    hd_module_index index = record_for(image, path);
    if (!index)
        return;
    hd_module *module = &records[index].module;
    records[index].image = *image;
    module->bias = image->bias;
    module->start = image->extent.start;
    module->end = image->extent.end;
    hd_module_frame_base[index] = hd_frame_make(module->id, 0) - image->bias;
    records[module->id].latest = index;

    uint32_t vacant = 0;
    while (vacant < place_count && places[vacant].index)
        vacant++;
    if (vacant == RECORDS_MAX)
        return;
    places[vacant].start = image->extent.start;
    places[vacant].end = image->extent.end;
    places[vacant].index = index;
    if (vacant == place_count)
        place_count++;
}

/* Either we see the unloading, or hd_modules_before_unload sees us and waits. */
static bool delay_unloading(void)
{
    readers++;
    if (hd_modules_unloading == 0)
        return true;
    readers--;
    return false;
}

/* The thread that lists may be the one that we interrupted, or be suspended. */
static bool begin_listing(int pauses_max)
{
    int self = hd_os_tid();
    for (int pauses = 0, other = 0; !atomic_compare_exchange_strong(&lister, &other, self);
         pauses++, other = 0) {
        if (other == self || pauses == pauses_max)
            return false;
        hd_os_sleep(20 * HD_MICROSECOND);
    }
    return true;
}

static bool list(int pauses_max, bool latest_will_do)
{
    if (!begin_listing(pauses_max))
        return false;
    bool delays = delay_unloading();
    bool is_done =
        latest_will_do && delays && !must_list && hd_loaded_images_list_latest(is_known, add);
    if (!is_done && (delays || hd_peek_copy_is_atomic())) {
        hd_modules_drop_unloaded();
        must_list = false;
        hd_loaded_images_list(is_known, add);
    }
    if (delays)
        readers--;
    lister = 0;
    return true;
}

void hd_modules_refresh(void)
{
    if (!records || !(must_list || lister || hd_loaded_images_changed()))
        return;
    doubts++;
    list(PAUSES_FOR_LISTING, place_count >= MANY_PLACES);
}

bool hd_modules_insist_on(uintptr_t address)
{
    /* Or each address of generated code or of the heap would cost several listings. */
    static _Atomic uint64_t settled;
    uint64_t doubted = doubts;
    for (int listings = 0; !hd_modules_search(address); listings++) {
        if (listings == LISTINGS_FOR_INSISTING)
            settled = doubted;
        if (listings == LISTINGS_FOR_INSISTING || settled == doubted ||
            !list(PAUSES_FOR_INSISTING, false))
            return false;
    }
    return true;
}

/* A listing that was held up can add a library that has gone meanwhile, so each find is checked. */
static hd_module_index search_checked(uintptr_t address)
{
    for (int tries = 0; tries < TRIES_FOR_SEARCHING; tries++) {
        hd_module_index index;
        place *at = find_place(address, &index);
        if (!at || !drop_if_unloaded(at, index))
            return index;
        hd_modules_refresh();
    }
    return 0;
}

hd_hold_result hd_module_hold_take(hd_module_hold *hold, uintptr_t address, bool in_use)
{
    hd_module_index index = search_checked(address);
    *hold = (hd_module_hold){.index = index};
    if (!index)
        return HD_HOLD_NO_MODULE;
    hold->image = &records[index].image;
    if (in_use || hold->image->permanent)
        return HD_HOLD_TAKEN;
    if (!delay_unloading())
        return HD_HOLD_REFUSED;
    hold->delays_unloading = true;
    if (hd_modules_search(address) == index)
        return HD_HOLD_TAKEN;
    hd_module_hold_release(hold);
    return HD_HOLD_REFUSED;
}

void hd_module_hold_release(const hd_module_hold *hold)
{
    if (hold->delays_unloading)
        readers--;
}

bool hd_modules_start(void)
{
    if (records)
        return true;
    char *memory = hd_os_map(RECORDS_MAX * (sizeof *records + sizeof *places) + PATH_BYTES_MAX);
    if (!memory)
        return false;
    places = (place *)(memory + RECORDS_MAX * sizeof *records);
    paths = (char *)(places + RECORDS_MAX);
    records = (record *)memory;
    hd_loaded_images_start();
    hd_modules_refresh();
    return place_count > 0;
}

const hd_module *hd_module_find(uintptr_t address)
{
    hd_module_index index = search_checked(address);
    if (!index) {
        hd_modules_refresh();
        index = search_checked(address);
    }
    return index ? &records[index].module : NULL;
}

const hd_module *hd_module_by_id(uint32_t id)
{
    hd_module_index index = id && id <= last_record ? records[id].latest : 0;
    return index ? &records[index].module : NULL;
}

bool hd_modules_are_full(void)
{
    return is_full;
}

void hd_modules_before_unload(void)
{
    /* Where listing must stop while we unload, the destructors still need their module. */
    if (!hd_peek_copy_is_atomic())
        hd_modules_refresh();
    hd_modules_unloading++;
    for (int pauses = 0; readers > 0 && pauses < PAUSES_FOR_READERS; pauses++)
        hd_os_sleep(20 * HD_MICROSECOND);
}

void hd_modules_after_unload(void)
{
    hd_modules_drop_unloaded();
    must_list = true;
    /* It is zero already in a child that a destructor forked. */
    uint32_t count = hd_modules_unloading;
    while (count > 0 && !atomic_compare_exchange_weak(&hd_modules_unloading, &count, count - 1))
        continue;
}

void hd_modules_after_fork(void)
{
    bool was_changing = lister || hd_modules_unloading > 0;
    readers = 0;
    hd_modules_unloading = 0;
    lister = 0;
    if (was_changing)
        hd_modules_after_unload();
}

const hd_module *hd_module_next(uint32_t *cursor)
{
    while (*cursor < place_count) {
        hd_module_index index = places[(*cursor)++].index;
        if (index)
            return &records[index].module;
    }
    return NULL;
}
