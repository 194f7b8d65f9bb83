/* A message-queue library for starter.c: each rank has one receive, from anyone, with the tag in
 * its mailbox. With -DCRASH it is a broken one. */
#include "../../../src/host/attach/read/queue_interface.h"

#include <stdlib.h>

// NOLINTBEGIN(misc-unused-parameters): the interface fixes them

static const hd_mqs_image_callbacks *image_calls;
static const hd_mqs_process_callbacks *process_calls;
static unsigned long tag_address;
static int operations_left;

int mqs_version_compatibility(void)
{
    return HD_MQS_VERSION;
}

void mqs_setup_basic_callbacks(const hd_mqs_basic_callbacks *callbacks)
{
#ifdef CRASH
    abort();
#endif
}

const char *mqs_dll_error_string(int code)
{
    return "no mailbox";
}

int mqs_setup_image(void *image, const hd_mqs_image_callbacks *callbacks)
{
    image_calls = callbacks;
    return HD_MQS_OK;
}

int mqs_image_has_queues(void *image, char **message)
{
    void *type = image_calls->find_type(image, "mailbox", 'c');
    if (!type || image_calls->find_symbol(image, "mailbox", &tag_address) != HD_MQS_OK)
        return HD_MQS_NO_INFORMATION;
    tag_address += image_calls->field_offset(type, "tag");
    return HD_MQS_OK;
}

int mqs_setup_process(void *process, const hd_mqs_process_callbacks *callbacks)
{
    process_calls = callbacks;
    return HD_MQS_OK;
}

int mqs_process_has_queues(void *process, char **message)
{
    return HD_MQS_OK;
}

int mqs_update_communicator_list(void *process)
{
    return HD_MQS_OK;
}

int mqs_setup_communicator_iterator(void *process)
{
    return HD_MQS_OK;
}

int mqs_get_communicator(void *process, hd_mqs_communicator *communicator)
{
    *communicator = (hd_mqs_communicator){.name = "everyone"};
    return HD_MQS_OK;
}

int mqs_next_communicator(void *process)
{
    return HD_MQS_NO_INFORMATION;
}

int mqs_setup_operation_iterator(void *process, int queue)
{
    operations_left = queue == 1;
    return HD_MQS_OK;
}

int mqs_next_operation(void *process, hd_mqs_operation *operation)
{
    int tag;
    if (operations_left-- == 0 || process_calls->fetch_data(process, tag_address, sizeof tag, &tag))
        return HD_MQS_NO_INFORMATION;
    *operation = (hd_mqs_operation){.peer = -1, .tag = tag, .bytes = 8};
    return HD_MQS_OK;
}

// NOLINTEND(misc-unused-parameters)
