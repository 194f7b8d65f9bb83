/* Signal-safe. */
#include "inject/check/faults.h"
#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "inject/runtime/process.h"

#include <string.h>

#define SLOTS (2 * HD_FAULTS_MAX)
#define MESSAGE_BYTES 768

_Atomic unsigned hd_checks;

static hd_table faults, events;
static _Atomic unsigned *recorded_checks;

/* Slots are claimed without waiting, since the
 * thread that came first may be the one that a signal interrupted. */
static struct {
    _Atomic uint64_t key;
    hd_fault_record *_Atomic record;
    _Atomic uint64_t latest_event;
} slots[SLOTS];

void hd_check_turn_off(hd_check check)
{
    atomic_fetch_and(&hd_checks, ~(unsigned)check);
    if (recorded_checks && hd_process_is_measured())
        atomic_fetch_and(recorded_checks, ~(unsigned)check);
}

static uint64_t key_of(const hd_fault *fault)
{
    uint64_t key = hd_hash_bytes(fault->path, fault->rule, strlen(fault->rule));
    for (int i = 0; i < HD_FAULT_RELATED_MAX; i++)
        key = hd_hash_pair(key, fault->related[i].path);
    return key | 1;
}

__attribute__((format(printf, 2, 0))) static hd_fault_record *
new_record(const hd_fault *fault, const char *format, va_list values)
{
    if (!hd_process_owns_segment())
        return NULL;
    uint32_t index;
    hd_fault_record *record = hd_table_append(&faults, 1, &index);
    if (!record) {
        HD_NOTICE("a process had more kinds and places of faults than heddle keeps, so some are "
                  "not shown.\nFix those that are shown, or choose fewer checks.");
        return NULL;
    }
    uint64_t *event = fault->related->event ? hd_table_reach(&events, index) : NULL;
    if (event)
        *event = fault->related->event;
    char message[MESSAGE_BYTES];
    hd_string_builder text = hd_string_builder_start(message, sizeof message);
    hd_append_format_list(&text, format, values);
    record->kind = fault->kind;
    record->rule = hd_process_text(fault->rule);
    record->message = hd_process_text(message);
    record->counted = fault->counted ? hd_process_text(fault->counted) : 0;
    record->path = fault->path;
    record->is_lone_leak = fault->is_lone_leak;
    for (int i = 0; i < HD_FAULT_RELATED_MAX && fault->related[i].message; i++) {
        const hd_related *related = &fault->related[i];
        record->related[i] = (hd_related_record){hd_process_text(related->message), related->path,
                                                 related->is_elsewhere ? related->rank + 1U : 0};
    }
    return record;
}

/* Two threads that meet a fault at once may each make a record. The merge joins them.
 * NULL for an event that is counted already. */
__attribute__((format(printf, 2, 0))) static hd_fault_record *
record_for(const hd_fault *fault, const char *format, va_list values)
{
    uint64_t key = key_of(fault);
    for (uint32_t tried = 0, place = key / 2 % SLOTS; tried < SLOTS;
         tried++, place = (place + 1) % SLOTS) {
        uint64_t found = slots[place].key;
        if (found && found != key)
            continue;
        hd_fault_record *record = slots[place].record;
        bool is_repeat = fault->related->event &&
                         atomic_exchange(&slots[place].latest_event, fault->related->event) ==
                             fault->related->event;
        if (found && record)
            return is_repeat ? NULL : record;
        record = new_record(fault, format, values);
        if (record && !found && atomic_compare_exchange_strong(&slots[place].key, &found, key))
            slots[place].record = record;
        return record;
    }
    return NULL;
}

void hd_fault_add_list(const hd_fault *fault, const char *format, va_list values)
{
    hd_fault_record *record =
        recorded_checks && hd_process_is_measured() ? record_for(fault, format, values) : NULL;
    if (record) {
        record->bytes += fault->bytes;
        record->count += fault->count ? fault->count : 1;
    }
}

void hd_fault_add(const hd_fault *fault, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    hd_fault_add_list(fault, format, values);
    va_end(values);
}

void hd_faults_start(unsigned checks, bool forked)
{
    if (!checks)
        return;
    if (forked)
        memset(slots, 0, sizeof slots);
    static hd_table table;
    hd_table_init(&table, hd_process_segment(), HD_KIND_CHECKS, HD_OWNER_PROCESS,
                  sizeof *recorded_checks, 1);
    hd_table_init(&faults, hd_process_segment(), HD_KIND_FAULT, HD_OWNER_PROCESS,
                  sizeof(hd_fault_record), HD_FAULTS_MAX);
    hd_table_init(&events, hd_process_segment(), HD_KIND_FAULT_EVENT, HD_OWNER_PROCESS,
                  sizeof(uint64_t), HD_FAULTS_MAX);
    recorded_checks = hd_table_reach(&table, 0);
    hd_checks = recorded_checks ? checks : 0;
    if (recorded_checks)
        *recorded_checks = checks;
}
