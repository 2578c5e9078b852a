#include "command/export/escape.h"
#include "fixture.h"

static const char *escaped(void (*add)(struct text *, const char *), const char *string)
{
    struct text out = {.pool = &pool};
    add(&out, string);
    return text_string(&out);
}

Test(escape, xml)
{
    cr_assert_str_eq(escaped(xml_add_text, "<a b='\"'>&\n"),
                     "&lt;a b=&#39;&quot;&#39;&gt;&amp;\\n");
}

Test(escape, markdown_leaves_harmless_text_bare)
{
    cr_assert_str_eq(escaped(markdown_add_text, "lock_acq took 1.5 ms"), "lock_acq took 1.5 ms");
    cr_assert_str_eq(escaped(markdown_add_text, "_a_ [b](c)"), "\\_a\\_ \\[b\\](c)");
    cr_assert_str_eq(escaped(markdown_add_code_cell, "a`|b"), "`` a`\\|b ``");
}
