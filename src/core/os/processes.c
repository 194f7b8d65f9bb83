#include "core/os/processes.h"

#include "core/os/memory.h"

#include <string.h>

/* 1 or 0, and -1 if looking has failed. */
static int look_for_variable(int pid, const char *name, const char *value)
{
    char *text = hd_os_map(HD_PROCESS_TEXTS_BYTES);
    if (!text)
        return -1;
    int size = hd_os_read_process_texts(pid, HD_ENVIRONMENT, text);
    size_t length = strlen(name);
    bool found = false;
    for (int at = 0; at < size && !found; at += (int)strlen(text + at) + 1)
        found = strncmp(text + at, name, length) == 0 && text[at + length] == '=' &&
                strcmp(text + at + length + 1, value) == 0;
    hd_os_unmap(text, HD_PROCESS_TEXTS_BYTES);
    return size < 0 ? -1 : found;
}

bool hd_os_process_has_variable(int pid, const char *name, const char *value)
{
    return look_for_variable(pid, name, value) > 0;
}

typedef struct {
    const char *name, *value;
    int found;
} search;

static void look_at(const hd_other_process *process, void *context)
{
    search *self = context;
    int has = self->found > 0 ? 0 : look_for_variable(process->pid, self->name, self->value);
    if (has)
        self->found = has > 0 ? process->pid : -1;
}

int hd_os_find_by_variable(const char *name, const char *value)
{
    search self = {name, value, 0};
    return hd_os_each_process(look_at, &self) || self.found ? self.found : -1;
}
