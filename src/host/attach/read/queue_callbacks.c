#include "host/attach/read/queue_callbacks.h"

#include "core/base/classifier.h"
#include "host/attach/read/target_module.h"
#include "host/symbols/elf/die_name.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define PROCESS(pointer) ((hd_queue_process *)(pointer))

void hd_queue_lookups_init(hd_queue_lookups *lookups)
{
    *lookups = (hd_queue_lookups){
        hd_symbols_new(), hd_variables_new(),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
}

void hd_queue_lookups_clear(hd_queue_lookups *lookups)
{
    g_hash_table_unref(lookups->types);
    g_hash_table_unref(lookups->variables);
    hd_symbols_free(lookups->symbols);
}

static void trace(G_GNUC_UNUSED const char *text)
{
}

static const char *describe_error(G_GNUC_UNUSED int code)
{
    return "heddle could not find or read it";
}

static void put_image_info(void *image, void *info)
{
    PROCESS(image)->image_info = info;
}

static void *get_image_info(void *image)
{
    return PROCESS(image)->image_info;
}

static void put_process_info(void *process, void *info)
{
    PROCESS(process)->process_info = info;
}

static void *get_process_info(void *process)
{
    return PROCESS(process)->process_info;
}

const hd_mqs_basic_callbacks hd_queue_basic_callbacks = {
    malloc,          free, trace, describe_error, put_image_info, get_image_info, put_process_info,
    get_process_info};

/* Open MPI's structure goes on with bool and size_t, and its library fills those in itself. */
static void get_type_sizes(G_GNUC_UNUSED void *process, int *sizes)
{
    const int ours[] = {sizeof(short), sizeof(int), sizeof(long), sizeof(long long),
                        sizeof(void *)};
    memcpy(sizes, ours, sizeof ours);
}

static int find_symbol(void *image, const char *name, unsigned long *address)
{
    uint64_t found =
        hd_variable_address(PROCESS(image)->lookups->variables, PROCESS(image)->target, name);
    if (found && address)
        *address = found;
    return found ? HD_MQS_OK : HD_MQS_NO_INFORMATION;
}

static int find_function(void *image, const char *name, G_GNUC_UNUSED int language,
                         unsigned long *address)
{
    return find_symbol(image, name, address);
}

static void index_types(GHashTable *types, Dwarf *dwarf)
{
    Dwarf_Die unit, die, type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
        for (int end = dwarf_child(&unit, &die); !end; end = dwarf_siblingof(&die, &die)) {
            int tag = dwarf_tag(&die);
            const char *name =
                tag == DW_TAG_typedef || tag == DW_TAG_structure_type ? dwarf_diename(&die) : NULL;
            if (name && !g_hash_table_contains(types, name) && dwarf_peel_type(&die, &type) == 0 &&
                !dwarf_hasattr(&type, DW_AT_declaration))
                g_hash_table_insert(types, (char *)name, g_memdup2(&type, sizeof type));
        }
    }
}

static GHashTable *types_of(hd_queue_lookups *lookups, Dwarf *dwarf)
{
    GHashTable *types = g_hash_table_lookup(lookups->types, dwarf);
    if (!types) {
        types = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
        index_types(types, dwarf);
        index_types(types, dwarf_getalt(dwarf));
        g_hash_table_insert(lookups->types, dwarf, types);
    }
    return types;
}

/* In the MPI's libraries or, where there are none, in the executable that it is linked into. */
static void *find_type(void *image, const char *name, G_GNUC_UNUSED int language)
{
    hd_queue_process *process = image;
    hd_target *target = process->target;
    bool is_static = !hd_target_has_mpi(target);
    for (guint i = 0; i < target->modules->len; i++) {
        hd_target_module *module = &g_array_index(target->modules, hd_target_module, i);
        if (is_static ? i > 0 : !(hd_classify_module(module->path) & HD_CLASSES_OF_MPI))
            continue;
        Dwarf *dwarf =
            hd_symbol_file_dwarf(hd_target_symbols(target, module, process->lookups->symbols));
        void *type = dwarf ? g_hash_table_lookup(types_of(process->lookups, dwarf), name) : NULL;
        if (type)
            return type;
    }
    process->lacks_type = true;
    return NULL;
}

static int field_offset(void *type, const char *name)
{
    Dwarf_Die member;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        if (g_strcmp0(dwarf_diename(&member), name) == 0)
            return (int)hd_die_number(&member, DW_AT_data_member_location);
    }
    return -1;
}

static int size_of(void *type)
{
    return dwarf_bytesize(type);
}

const hd_mqs_image_callbacks hd_queue_image_callbacks = {get_type_sizes, find_function, find_symbol,
                                                         find_type,      field_offset,  size_of};

static int get_global_rank(void *process)
{
    return PROCESS(process)->rank;
}

static void *get_image(void *process)
{
    return process;
}

static int fetch_data(void *process, unsigned long address, int size, void *buffer)
{
    return hd_target_read(PROCESS(process)->target, address, buffer, size) ? HD_MQS_OK
                                                                           : HD_MQS_NO_INFORMATION;
}

static void target_to_host(G_GNUC_UNUSED void *process, const void *from, void *to, int size)
{
    memmove(to, from, size);
}

const hd_mqs_process_callbacks hd_queue_process_callbacks = {get_global_rank, get_image, fetch_data,
                                                             target_to_host};
