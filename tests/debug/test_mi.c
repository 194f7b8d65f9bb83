#include "host/debug/answers.h"
#include "host/debug/blocks.h"
#include "host/debug/gdb/mi.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#define ROUNDS 2000

static char *random_bytes(GRand *random)
{
    static const char awkward[] = "\"\\{}[],=^*~\n\t017";
    int length = g_rand_int_range(random, 0, 12);
    char *text = g_malloc0((gsize)length + 1);
    for (int i = 0; i < length; i++)
        text[i] =
            (char)(g_rand_boolean(random) ? awkward[g_rand_int_range(random, 0, sizeof awkward - 1)]
                                          : g_rand_int_range(random, 1, 256));
    return text;
}

/* Appends a value as gdb would write it, and returns what it means. */
static json_t *write_value(GRand *random, GString *line, int depth)
{
    int kind = depth > 3 ? 0 : g_rand_int_range(random, 0, 4);
    if (kind == 0) {
        g_autofree char *text = random_bytes(random);
        g_autofree char *quoted = hd_mi_quote(text);
        g_string_append(line, quoted);
        return json_string_nocheck(text);
    }
    json_t *container = kind == 1 ? json_object() : json_array();
    g_string_append_c(line, kind == 1 ? '{' : '[');
    for (int i = 0, count = g_rand_int_range(random, 0, 4); i < count; i++) {
        g_autofree char *name = g_strdup_printf("thread-id_%d", i);
        g_string_append_printf(line, "%s%s%s", i ? "," : "", kind < 3 ? name : "",
                               kind < 3 ? "=" : "");
        json_t *item = write_value(random, line, depth + 1);
        if (kind == 1)
            json_object_set_new(container, name, item);
        else
            json_array_append_new(container, item);
    }
    g_string_append_c(line, kind == 1 ? '}' : ']');
    return container;
}

UNIT_TEST(any_record_is_read_back_and_no_cut_one_is)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) line = g_string_new("42^done,value=");
        int start = (int)line->len;
        g_autoptr(json_t) value = write_value(random, line, 0);
        g_auto(hd_mi_record) whole = hd_mi_parse(line->str);
        assert_int_equal(whole.kind, HD_MI_RESULT);
        assert_int_equal(whole.token, 42);
        assert_true(json_equal(json_object_get(whole.fields, "value"), value));

        g_autofree char *part =
            g_strndup(line->str, (gsize)g_rand_int_range(random, start, (int)line->len));
        g_auto(hd_mi_record) cut = hd_mi_parse(part);
        assert_int_equal(cut.kind, HD_MI_OTHER);
        assert_string_equal(cut.text, part);
    }
}

UNIT_TEST(a_damaged_record_is_a_record_or_is_kept_as_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) line = g_string_new("*stopped,frame=");
        json_decref(write_value(random, line, 0));
        g_autofree char *noise = random_bytes(random);
        g_string_insert(line, g_rand_int_range(random, 1, (int)line->len + 1), noise);
        g_auto(hd_mi_record) record = hd_mi_parse(line->str);
        if (record.kind == HD_MI_OTHER)
            assert_string_equal(record.text, line->str);
        else
            assert_true(record.kind == HD_MI_EXECUTION && json_is_object(record.fields));
    }
}

UNIT_TEST(gdbs_own_spellings_and_deep_nesting)
{
    g_auto(hd_mi_record) stream = hd_mi_parse("~\"\\e[1m\\303\\251\\t^done\\n\"");
    assert_int_equal(stream.kind, HD_MI_CONSOLE);
    assert_string_equal(stream.text, "\033[1m\303\251\t^done\n");
    g_auto(hd_mi_record) script = hd_mi_parse("=changed,script={\"silent\",\"c\"},addr=\"0x10\"");
    assert_int_equal(hd_mi_number(script.fields, "addr"), 16);

    g_autofree char *brackets = g_strnfill(1000000, '[');
    g_autofree char *line = g_strconcat("^done,a=", brackets, NULL);
    g_auto(hd_mi_record) deep = hd_mi_parse(line);
    assert_int_equal(deep.kind, HD_MI_OTHER);
}

UNIT_TEST(bare_prompts_of_a_block_do_not_hide_a_record)
{
    g_auto(hd_mi_record) result = hd_mi_parse("> > >>5^done");
    assert_int_equal(result.kind, HD_MI_RESULT);
    assert_int_equal(result.token, 5);
    g_auto(hd_mi_record) quotation = hd_mi_parse(">text");
    assert_string_equal(quotation.text, ">text");
    g_auto(hd_mi_record) indented = hd_mi_parse("  5^done");
    assert_int_equal(indented.kind, HD_MI_OTHER);
}

static void assert_merged(const char *first, const char *second, const char *expected)
{
    g_autoptr(hd_answers) answers = hd_answers_new();
    hd_answers_add(answers, 0, first, NULL);
    hd_answers_add(answers, 2, second, NULL);
    char *printed = NULL;
    FILE *stream = open_memstream(&printed, &(size_t){0});
    hd_answers_print(answers, &(hd_text){.stream = stream});
    fclose(stream);
    assert_string_equal(printed, expected);
    free(printed);
}

UNIT_TEST(answers_merge_where_they_mean_the_same)
{
    assert_merged("$1 = 4\n", "$3 = 4\n", "ranks 0,2  $ = 4\n");
    assert_merged("Breakpoint 1 at 0x51: file a.c\n", "Breakpoint 1 at 0x62: file a.c\n",
                  "ranks 0,2  Breakpoint 1: file a.c\n");
    assert_merged("$1 = 0x51\n", "$1 = 0x62\n", "rank 0  $1 = 0x51\nrank 2  $1 = 0x62\n");
    assert_merged("a = 1\nb = 1\n", "a = 1\nb = 2\n",
                  "ranks 0,2  a = 1\nrank 0     b = 1\nrank 2     b = 2\n");
    assert_merged("a\nb\n", "c\nd\n", "rank 0  a\n        b\nrank 2  c\n        d\n");
    assert_merged("\033[2J\n", "", "rank 0  \\x1b[2J\n");
}

UNIT_TEST(blocks_are_open_until_their_end)
{
    assert_true(hd_command_is_open("commands 2\nif a\nend"));
    assert_false(hd_command_is_open("commands 2\nif a\nend\n end"));
    assert_false(hd_command_is_open("python\nif a:\n  pass\nend"));
    assert_false(hd_command_is_open("python print(1)"));
    assert_false(hd_command_is_open("break f if a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_record_is_read_back_and_no_cut_one_is),
        cmocka_unit_test(a_damaged_record_is_a_record_or_is_kept_as_text),
        cmocka_unit_test(gdbs_own_spellings_and_deep_nesting),
        cmocka_unit_test(bare_prompts_of_a_block_do_not_hide_a_record),
        cmocka_unit_test(answers_merge_where_they_mean_the_same),
        cmocka_unit_test(blocks_are_open_until_their_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
