#include "core/job/memory_limit.h"

#include "core/base/hash.h"
#include "core/base/string_builder.h"

#include <string.h>

#define MEBIBYTE (1ULL << 20)

static uint64_t number_in(const char *text)
{
    return text ? hd_read_number(&text, 10) : 0;
}

uint64_t hd_slurm_memory_bytes(const char *(*variable)(const char *name))
{
    uint64_t of_node = number_in(variable("SLURM_MEM_PER_NODE"));
    return MEBIBYTE * (of_node ? of_node
                               : number_in(variable("SLURM_MEM_PER_CPU")) *
                                     number_in(variable("SLURM_CPUS_ON_NODE")));
}

bool hd_count_memory_kills(const hd_cgroup *counter, uint64_t *kills)
{
    return counter->version &&
           hd_cgroup_number(counter, counter->version == 1 ? "memory.oom_control" : "memory.events",
                            "oom_kill", kills);
}

static bool tighten(hd_memory_limit *limit, const hd_cgroup *group, const char *file,
                    const char *key)
{
    uint64_t bytes;
    if (!hd_cgroup_number(group, file, key, &bytes) || bytes == 0 || bytes > limit->bytes ||
        (bytes == limit->bytes && limit->source == HD_LIMIT_HOST))
        return false;
    uint32_t scope = (uint32_t)hd_hash_bytes(0, group->folder, strlen(group->folder));
    *limit = (hd_memory_limit){bytes, HD_LIMIT_CGROUP, scope | 1};
    return true;
}

/* Version 1 counts a kill in the victim's own group alone. Version 2 counts it in all groups above,
 * so the one with the limit is taken, which outlasts the group of a single task. */
static void read_groups(hd_cgroup *group, hd_memory_limit_record *record)
{
    const char *file = group->version == 1 ? "memory.limit_in_bytes" : "memory.max";
    bool is_own = true;
    do {
        bool limits = tighten(&record->limit, group, file, NULL);
        bool may_count = group->version == 1 ? is_own : limits || !record->counter.version;
        if (may_count && hd_count_memory_kills(group, &record->kills))
            record->counter = *group;
        is_own = false;
    } while (hd_cgroup_ascend(group));
    /* A container does not show the groups above its own. */
    if (group->version == 1 && record->limit.source == HD_LIMIT_HOST)
        tighten(&record->limit, group, "memory.stat", "hierarchical_memory_limit");
}

void hd_memory_limit_find(const char *root, uint64_t host_bytes, uint64_t slurm_bytes,
                          hd_memory_limit_record *record)
{
    *record = (hd_memory_limit_record){.limit = {host_bytes, HD_LIMIT_HOST, 0}};
    hd_cgroup group;
    if (hd_cgroup_find(root, "memory", &group))
        read_groups(&group, record);
    if (slurm_bytes && slurm_bytes <= record->limit.bytes)
        record->limit = (hd_memory_limit){slurm_bytes, HD_LIMIT_SLURM, 0};
}

static bool has_new_kills(const hd_memory_limit_record *record)
{
    uint64_t kills;
    return memchr(record->counter.folder, '\0', sizeof record->counter.folder) &&
           hd_count_memory_kills(&record->counter, &kills) && kills > record->kills;
}

uint64_t hd_offset_of_new_kills(const hd_segment_header *segment)
{
    const size_t least_size = sizeof(hd_block_header) + sizeof(hd_memory_limit_record);
    for (uint64_t at = sizeof *segment; at + least_size <= segment->used;) {
        const hd_block_header *block = (const hd_block_header *)((const char *)segment + at);
        if (block->kind == HD_KIND_MEMORY_LIMIT &&
            block->record_size == sizeof(hd_memory_limit_record))
            return has_new_kills((const hd_memory_limit_record *)(block + 1))
                       ? at + sizeof *block + offsetof(hd_memory_limit_record, has_new_kills)
                       : 0;
        if (block->size == 0 || block->size > segment->used || block->size % HD_BLOCK_ALIGNMENT)
            break;
        at += block->size;
    }
    return 0;
}
