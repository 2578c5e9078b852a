/* Prints the rows of the table of variables, as docs/variables.md should have them. */
#include <stdio.h>

#include "record/options.h"

int main(void)
{
    for (const struct option_spec *spec = option_specs; spec < option_specs + OPTION_COUNT;
         spec++) {
        printf("| `%s` | ", spec->variable);
        if (*spec->flag)
            printf("`--%s` ", spec->flag);
        if (*spec->fallback)
            printf("| `%s` ", spec->fallback);
        else
            printf("| unset ");
        printf("| %s | %s |\n", spec->accepts, spec->help);
    }
    return 0;
}
