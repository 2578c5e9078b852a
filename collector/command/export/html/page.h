/* An HTML page that loads nothing else: its head, style, sections and tables. It needs no profile.
 */
#ifndef COMMAND_EXPORT_HTML_PAGE_H
#define COMMAND_EXPORT_HTML_PAGE_H

#include "report/text/document.h"

/* The sections, and the links to them, are written side by side. */
struct html_page {
    const char *title;
    struct text links;
    struct text body;
};

/* Starts a page with its title and a line under it. Here and below, strings may hold any bytes. */
struct html_page html_page_start(struct pool *pool, const char *title, const char *summary);

/* `kind` is "alert", "note" or "fix". */
void html_add_note(struct html_page *page, const char *kind, const struct note *note);

/* A row of large numbers, from a list of struct figure. */
void html_add_figures(struct html_page *page, const struct list *figures);

/* A table that can be sorted and filtered, with its notes. */
void html_add_section(struct html_page *page, const struct section *section);

/* For a section that is no table. Only its id, title and subtitle count. */
void html_open_section(struct html_page *page, const struct section *section);
void html_close_section(struct html_page *page);

void html_page_write(struct text *out, const struct html_page *page);

#endif
