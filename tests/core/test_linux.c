#include "core/os/linux/elf_image.h"
#include "core/os/linux/proc.h"
#include "support/unit.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

static const char *sought;

static int take_program(struct dl_phdr_info *info, __attribute__((unused)) size_t size, void *image)
{
    *(hd_loaded_image *)image =
        hd_elf_image_at(info->dlpi_addr, (uintptr_t)info->dlpi_phdr, info->dlpi_phnum);
    return 1;
}

static hd_loaded_image program(void)
{
    hd_loaded_image image;
    dl_iterate_phdr(take_program, &image);
    return image;
}

static bool is_sought(const hd_elf_reference *reference)
{
    return strcmp(reference->name, sought) == 0;
}

static int count_references(const char *name, bool includes_calls, hd_elf_reference *last)
{
    hd_loaded_image image = program();
    hd_elf_filter filter = {includes_calls, is_sought};
    int count = 0;
    size_t cursor = 0;
    sought = name;
    for (hd_elf_reference found; hd_elf_next_reference(&image, filter, &cursor, &found); count++)
        *last = found;
    return count;
}

UNIT_TEST(an_image_knows_its_extent_and_the_names_that_it_needs)
{
    hd_loaded_image image = program();
    assert_true(hd_address_range_holds(image.extent, (uintptr_t)&sought, sizeof sought));
    assert_true(hd_elf_mentions(&image, "dl_iterate_phdr"));
    assert_false(hd_elf_mentions(&image, "dl_iterate"));
    assert_false(hd_elf_mentions(&(hd_loaded_image){0}, "dl_iterate_phdr"));
}

UNIT_TEST(references_lead_to_the_words_that_the_loader_has_set)
{
    hd_elf_reference found = {0};
    assert_true(getppid() >= 0);
    assert_int_equal(count_references("getppid", false, &found), 0);
    assert_int_equal(count_references("getppid", true, &found), 1);
    assert_true(found.is_call && !found.is_weak);
    assert_int_equal(count_references("is_sought", true, &found), 0);

    /* The start-up code of every program has this weak reference, which only gprof defines. */
    assert_int_equal(count_references("__gmon_start__", false, &found), 1);
    assert_true(found.is_weak && found.is_sealed && !found.is_call);
    assert_true(found.word && *found.word == 0);
}

UNIT_TEST(the_fields_of_stat_follow_a_name_that_may_hold_anything)
{
    const char *stat = "7 (a) Z (b c) S 12 3";
    assert_int_equal(*hd_stat_text(stat, HD_STAT_STATE), 'S');
    assert_int_equal(hd_stat_number(stat, HD_STAT_PARENT), 12);
    assert_int_equal(hd_stat_number(stat, HD_STAT_THREADS), 0);
    assert_string_equal(hd_stat_text("", HD_STAT_STATE), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_knows_its_extent_and_the_names_that_it_needs),
        cmocka_unit_test(references_lead_to_the_words_that_the_loader_has_set),
        cmocka_unit_test(the_fields_of_stat_follow_a_name_that_may_hold_anything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
