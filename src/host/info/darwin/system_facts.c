#include "host/info/fact.h"
#include "host/run/system.h"
#include "host/symbols/macho/dsym_lines.h"

void hd_add_sampling_facts(hd_info *info)
{
    json_object_set_new(info->json, "sampling", json_pack("{sssn}", "clock", "mach", "obstacle"));
    json_object_set_new(info->json, "blocked_threads", json_true());
    hd_info_line(info, "sampling",
                 "each thread is suspended for a moment, running or asleep.\n"
                 "MPI statistics, threading agents, checks and hang detection need Linux.");
}

void hd_add_symbol_facts(hd_info *info)
{
    g_autofree char *symbolizer = hd_symbolizer_find();
    json_object_set_new(info->json, "dsym_lines", json_boolean(symbolizer));
    hd_info_line(info, "symbols", "from each binary and its dSYM%s",
                 symbolizer ? ", with lines."
                            : ".\nLines need llvm-symbolizer: `brew install llvm`.");
}
