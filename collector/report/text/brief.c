#include "report/text/brief.h"

#include <string.h>

#include "report/labels/units.h"
#include "report/text/draw.h"
#include "report/text/fit.h"

enum { ANSWERS = 3, LAST_LINES = 2 };

/* A piece in one size. */
struct drawing {
    struct text text;
    size_t lines;
    bool lacks_rows;
    bool lacks_columns;
};

/* The pieces are the advice, and then the sections of `whole` that have rows. */
struct brief {
    struct pool *pool;
    const struct text_style *style;
    const struct list *advice;
    const struct document *whole;
    const struct document *smaller[SIZE_ALL_ROWS]; /* by size; built when first needed */
    struct report_piece *pieces;
    const struct section **sections;            /* by piece */
    struct drawing (*drawings)[SIZE_WHOLE + 1]; /* by piece and size; drawn when first needed */
    size_t count;
};

static size_t lines_of(const struct text *text)
{
    size_t lines = 0;
    for (size_t i = 0; i < text->length; i++)
        lines += text->bytes[i] == '\n';
    return lines;
}

/* The section of `small` that stands for one of `whole`. Several may have one id. */
static const struct section *counterpart(const struct document *small, const struct document *whole,
                                         const struct section *section)
{
    size_t before = 0;
    for (size_t i = 0; whole->sections.items[i] != section; i++)
        before += strcmp(((const struct section *)whole->sections.items[i])->id, section->id) == 0;
    for (size_t i = 0; i < small->sections.count; i++) {
        const struct section *found = small->sections.items[i];
        if (strcmp(found->id, section->id) == 0 && before-- == 0)
            return table_rows(found->table) > 0 ? found : section;
    }
    return section;
}

static const struct section *section_of(struct brief *brief, size_t piece, enum piece_size size)
{
    static const size_t most_rows[] = {
        [SIZE_FEW_ROWS] = 3, [SIZE_SOME_ROWS] = 5, [SIZE_MANY_ROWS] = 8};
    const struct section *whole = brief->sections[piece];
    if (size == SIZE_LEAST || size >= SIZE_ALL_ROWS)
        return whole;
    if (!brief->smaller[size])
        brief->smaller[size] =
            document_build_small(brief->pool, brief->whole->profile, most_rows[size]);
    return counterpart(brief->smaller[size], brief->whole, whole);
}

static const struct drawing *drawing_of(struct brief *brief, size_t piece, enum piece_size size)
{
    struct drawing *drawing = &brief->drawings[piece][size];
    if (drawing->text.pool)
        return drawing;
    drawing->text.pool = brief->pool;
    if (piece < brief->advice->count) {
        (size == SIZE_LEAST ? draw_advice_title : draw_advice)(
            &drawing->text, brief->advice->items[piece], brief->style);
    } else if (size > SIZE_LEAST) {
        const struct section *section = section_of(brief, piece, size);
        drawing->lacks_rows = section->table->lacks_rows;
        drawing->lacks_columns =
            draw_section(&drawing->text, section, brief->style, size == SIZE_WHOLE);
    }
    drawing->lines = lines_of(&drawing->text);
    return drawing;
}

static size_t measure(size_t piece, enum piece_size size, void *context)
{
    return drawing_of(context, piece, size)->lines;
}

static void list_pieces(struct brief *brief)
{
    const struct list *sections = &brief->whole->sections;
    size_t most = brief->advice->count + sections->count;
    brief->pieces = pool_array(brief->pool, most, sizeof *brief->pieces);
    brief->sections = pool_array(brief->pool, most, sizeof *brief->sections);
    brief->drawings = pool_array(brief->pool, most, sizeof *brief->drawings);
    for (size_t i = 0; i < brief->advice->count; i++)
        brief->pieces[brief->count++].weight = i == 0        ? WEIGHT_VITAL
                                               : i < ANSWERS ? WEIGHT_ANSWER
                                                             : WEIGHT_USEFUL;
    for (size_t i = 0; i < sections->count; i++) {
        const struct section *section = sections->items[i];
        if (section == brief->whole->phases || table_rows(section->table) == 0)
            continue;
        brief->sections[brief->count] = section;
        brief->pieces[brief->count++].weight = section->weight;
    }
}

/* "a", "a and b", "a, b and c". */
static const char *enumerated(struct pool *pool, const struct list *words)
{
    struct text text = {.pool = pool};
    for (size_t i = 0; i < words->count; i++) {
        text_add(&text, i == 0 ? "" : i + 1 < words->count ? ", " : " and ");
        text_add(&text, words->items[i]);
    }
    return text_string(&text);
}

/* As many of the titles as the line has room for. */
static void add_titles(struct text *line, const struct list *titles, size_t columns)
{
    static const char others[] = ", …";
    for (size_t i = 0; i < titles->count; i++) {
        const char *title = ((const struct name_sum *)titles->items[i])->name;
        size_t after = i + 1 < titles->count ? display_width(others) : 1;
        if (display_width(text_string(line)) + 2 + strlen(title) + after > columns) {
            text_add(line, i ? others : ".");
            return;
        }
        text_add(line, i ? ", " : ": ");
        text_add(line, title);
    }
    text_add_char(line, '.');
}

/* "--full adds rows and 2 tables: Syncs, Driver calls." */
static void draw_what_is_left_out(struct text *out, struct brief *brief)
{
    struct pool *pool = brief->pool;
    bool lacks_advice = false, lacks_rows = false, lacks_columns = false;
    struct name_sums titles = {.pool = pool};
    int64_t tables = 0;
    struct list kinds = {0};
    for (size_t i = 0; i < brief->count; i++) {
        const struct drawing *drawing = drawing_of(brief, i, brief->pieces[i].size);
        lacks_rows |= drawing->lacks_rows;
        lacks_columns |= drawing->lacks_columns;
        if (brief->pieces[i].size > SIZE_LEAST)
            continue;
        if (i < brief->advice->count) {
            lacks_advice = true;
        } else {
            name_sums_add(&titles, brief->sections[i]->title, 1);
            tables++;
        }
    }
    if (lacks_advice)
        list_append(pool, &kinds, "advice");
    if (lacks_rows)
        list_append(pool, &kinds, "rows");
    if (lacks_columns)
        list_append(pool, &kinds, "columns");
    if (tables > 0)
        list_append(pool, &kinds, (void *)format_counted(pool, tables, "table", "tables"));
    if (kinds.count == 0)
        return;
    size_t columns = style_columns(brief->style);
    struct text line = {.pool = pool};
    text_add(&line, brief->style->is_from_library ? "GPUPROF_DETAIL=full adds " : "--full adds ");
    text_add(&line, enumerated(pool, &kinds));
    add_titles(&line, &titles.entries, columns);
    text_add_char(out, '\n');
    text_add_toned(out, brief->style, TONE_FAINT,
                   display_cut(pool, text_string(&line), columns, CUT_END));
    text_add_char(out, '\n');
}

void brief_report(struct text *out, const struct profile *profile, const struct text_style *style)
{
    struct pool *pool = out->pool;
    struct brief brief = {pool, style, &profile->advice,
                          .whole = document_build(pool, profile, DETAIL_BRIEF)};
    struct text head = {.pool = pool}, phases = {.pool = pool};
    draw_head(&head, brief.whole, style);
    draw_phases(&phases, brief.whole, style);
    list_pieces(&brief);
    size_t fixed = lines_of(&head) + lines_of(&phases) + LAST_LINES;
    pieces_fit(brief.pieces, brief.count,
               fixed < BRIEF_REPORT_LINES ? BRIEF_REPORT_LINES - fixed : 0, measure, &brief);

    text_add(out, text_string(&head));
    for (size_t i = 0; i <= brief.count; i++) {
        if (i == profile->advice.count)
            text_add(out, text_string(&phases));
        if (i < brief.count)
            text_add(out, text_string(&drawing_of(&brief, i, brief.pieces[i].size)->text));
    }
    draw_what_is_left_out(out, &brief);
}
