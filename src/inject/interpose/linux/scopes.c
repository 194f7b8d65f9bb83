#include "inject/interpose/linux/scopes.h"

#include "core/base/string_builder.h"
#include "core/memory/pool.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/interpose/linux/loader.h"

#include <string.h>

enum {
    NEEDS_ASKER = 1,
    NEEDS_DEFINER = 2,
};

typedef struct {
    hd_listed_library library;
    const char *soname;
    unsigned marks;
} member;

typedef struct {
    member *members;
    int count, capacity;
} listing;

static bool list(const hd_listed_library *library, void *context)
{
    listing *all = context;
    if (all->count < all->capacity)
        all->members[all->count] = (member){*library, hd_elf_soname(&library->image), 0};
    all->count++;
    return false;
}

static bool goes_by(const member *one, const char *name)
{
    return (one->soname && !strcmp(one->soname, name)) ||
           !strcmp(hd_file_name(one->library.path), hd_file_name(name));
}

/* Gives a library the marks of those that it needs. Returns whether it gained any. */
static bool inherit(const listing *all, member *heir)
{
    unsigned before = heir->marks;
    const char *needed;
    for (size_t i = 0; (needed = hd_elf_needed(&heir->library.image, i)); i++) {
        for (const member *other = all->members; other < all->members + all->count; other++) {
            if (other->marks & ~heir->marks && goes_by(other, needed))
                heir->marks |= other->marks;
        }
    }
    return heir->marks != before;
}

bool hd_local_scope_defines(int index, const char *name)
{
    listing all = {0};
    hd_loader_find(0, list, &all);
    all = (listing){.members = hd_pool_take(all.count * sizeof(member)), .capacity = all.count};
    if (!all.members)
        return true;
    hd_loader_find(0, list, &all);
    all.count = all.count < all.capacity ? all.count : all.capacity;

    bool is_defined = false, is_seen = false;
    for (int i = 0; i < all.count; i++) {
        const hd_loaded_image *image = &all.members[i].library.image;
        bool defines = !hd_is_own_address((const void *)image->key) && hd_elf_defines(image, name);
        all.members[i].marks = (i == index ? NEEDS_ASKER : 0) | (defines ? NEEDS_DEFINER : 0);
        is_defined |= defines;
    }
    for (bool has_grown = is_defined; has_grown && !is_seen;) {
        has_grown = false;
        for (int i = all.count; i-- > 0 && !is_seen;) {
            has_grown |= inherit(&all, &all.members[i]);
            is_seen = all.members[i].marks == (NEEDS_ASKER | NEEDS_DEFINER);
        }
    }
    hd_pool_give(all.members);
    return is_seen;
}
