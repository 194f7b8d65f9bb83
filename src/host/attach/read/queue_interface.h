/* The binary interface between a debugger and an MPI's message-queue library, at its version 2
 * ("The MPI Message Queue Dumping Interface", MPI Forum). The library sees images, processes and
 * types only as pointers. */
#pragma once

#include <stddef.h>

#define HD_MQS_VERSION 2

enum {
    HD_MQS_OK,
    HD_MQS_NO_INFORMATION
};
enum {
    HD_MQS_PENDING,
    HD_MQS_MATCHED,
    HD_MQS_COMPLETE
};

typedef struct {
    unsigned long id;
    long rank, size;
    char name[64];
} hd_mqs_communicator;

typedef struct {
    int status;
    long peer, world_peer; /* -1 for any */
    int any_tag;
    long tag, bytes;
    int in_system_buffer;
    unsigned long buffer;
    long matched_peer, matched_world_peer, matched_tag, matched_bytes;
    char remarks[5][64];
} hd_mqs_operation;

typedef struct {
    void *(*allocate)(size_t size);
    void (*release)(void *memory);
    void (*trace)(const char *text);
    const char *(*describe_error)(int code);
    void (*put_image_info)(void *image, void *info);
    void *(*get_image_info)(void *image);
    void (*put_process_info)(void *process, void *info);
    void *(*get_process_info)(void *process);
} hd_mqs_basic_callbacks;

typedef struct {
    /* Of short, int, long, long long and a pointer. */
    void (*get_type_sizes)(void *process, int *sizes);
    int (*find_function)(void *image, const char *name, int language, unsigned long *address);
    int (*find_symbol)(void *image, const char *name, unsigned long *address);
    void *(*find_type)(void *image, const char *name, int language);
    int (*field_offset)(void *type, const char *name);
    int (*size_of)(void *type);
} hd_mqs_image_callbacks;

typedef struct {
    int (*get_global_rank)(void *process);
    void *(*get_image)(void *process);
    int (*fetch_data)(void *process, unsigned long address, int size, void *buffer);
    void (*target_to_host)(void *process, const void *from, void *to, int size);
} hd_mqs_process_callbacks;

/* The library's functions, each of which has the prefix mqs_. */
typedef struct {
    int (*version_compatibility)(void);
    void (*setup_basic_callbacks)(const hd_mqs_basic_callbacks *callbacks);
    const char *(*dll_error_string)(int code);
    int (*setup_image)(void *image, const hd_mqs_image_callbacks *callbacks);
    int (*image_has_queues)(void *image, char **message);
    int (*setup_process)(void *process, const hd_mqs_process_callbacks *callbacks);
    int (*process_has_queues)(void *process, char **message);
    int (*update_communicator_list)(void *process);
    int (*setup_communicator_iterator)(void *process);
    int (*get_communicator)(void *process, hd_mqs_communicator *communicator);
    int (*next_communicator)(void *process);
    int (*setup_operation_iterator)(void *process, int queue);
    int (*next_operation)(void *process, hd_mqs_operation *operation);
} hd_mqs_library;
