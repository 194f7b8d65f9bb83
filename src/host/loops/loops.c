#include "host/loops/loops.h"

hd_loops *hd_loops_new(void)
{
    hd_loops *loops = g_new(hd_loops, 1);
    *loops = (hd_loops){.functions = g_array_new(FALSE, TRUE, sizeof(hd_hot_function)),
                        .loops = g_array_new(FALSE, TRUE, sizeof(hd_loop)),
                        .times = g_array_new(FALSE, TRUE, sizeof(hd_loop_time)),
                        .instructions = g_array_new(FALSE, TRUE, sizeof(hd_listed_instruction)),
                        .texts = g_string_chunk_new(1 << 12)};
    return loops;
}

void hd_loops_free(hd_loops *loops)
{
    g_array_unref(loops->functions);
    g_array_unref(loops->loops);
    g_array_unref(loops->times);
    g_array_unref(loops->instructions);
    g_string_chunk_free(loops->texts);
    g_free(loops);
}
