#include "host/attach/find/process_table.h"
#include "host/attach/remote/questions.h"
#include "host/util/installation.h"

bool hd_pmix_read_table(pid_t starter, uint64_t timeout_ns, GPtrArray *processes, GError **error)
{
    g_autofree char *helper = hd_own_library("heddle-pmix");
    if (!g_file_test(helper, G_FILE_TEST_IS_EXECUTABLE))
        return hd_fail(error, "heddle was built without PMIx (Debian: libpmix-dev)");

    g_autofree char *pid = g_strdup_printf("%d", starter);
    g_autoptr(GPtrArray) questions = hd_questions_new();
    hd_question *question = hd_questions_add(questions, g_strdupv((char *[]){helper, pid, NULL}));
    hd_questions_ask(questions, timeout_ns);
    if (!question->answer)
        return hd_fail(error, "PMIx gave no table: %s", question->failure);

    for (size_t i = 0; i < json_array_size(question->answer); i++) {
        int rank, process;
        const char *host;
        if (json_unpack(json_array_get(question->answer, i), "[iis]", &rank, &process, &host) ==
                0 &&
            rank >= 0 && process > 0)
            hd_rank_processes_add(processes, rank, process, host);
    }
    return processes->len > 0 || hd_fail(error, "PMIx lists no running rank");
}
