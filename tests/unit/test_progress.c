#include <stdlib.h>

#include "src/cli/progress.h"
#include "tests/unit/unit.h"

/* What is shown while 100 MiB pass at a steady rate in `seconds`. To be freed. */
static char *shown(bool on_terminal, double seconds)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    struct sb_progress progress = sb_progress_start(out, "fft", 100.0 * SB_MIB, 1000);
    progress.is_terminal = on_terminal;
    for (int i = 1; i <= 100; i++)
        sb_progress_add(&progress, SB_MIB, 1000 + seconds * i / 100);
    sb_progress_end(&progress);
    fclose(out);
    return text;
}

static void a_log_gets_a_line_every_half_minute(void **state)
{
    (void)state;
    char *text = shown(false, 100);
    assert_string_equal(text, "fft:  30%, 1.00 MiB/s, 1:10 left\n"
                              "fft:  60%, 1.00 MiB/s, 0:40 left\n"
                              "fft:  90%, 1.00 MiB/s, 0:10 left\n");
    free(text);
}

static void a_terminal_gets_a_bar_that_is_taken_away(void **state)
{
    (void)state;
    char *text = shown(true, 0.39);
    assert_string_equal(text, "\rfft [###############               ]  52%, 256 MiB/s, 0:00 left"
                              "\033[K\r\033[K");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_gets_a_line_every_half_minute),
        cmocka_unit_test(a_terminal_gets_a_bar_that_is_taken_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
