#include "base/python/layout.h"

#include "base/python/frames.h"

enum { OLDEST = 9, FIRST_DESCRIBED = 13, NEWEST = 14 };

/* These versions do not describe their threads and frames. */
static void recall_frames(struct python_layout *layout)
{
    static const struct {
        uint8_t ident, frame, previous, code, instruction, owner, ascii;
    } known[] = {
        {176, 24, 24, 32, 104, 0, 48},
        {176, 24, 24, 32, 96, 0, 48},
        {152, 56, 48, 32, 56, 0, 48},
        {136, 56, 8, 0, 56, 70, 40},
    };
    __typeof__(*known) *row = &known[layout->minor - OLDEST];
    layout->type = 8;
    layout->thread_ident = row->ident;
    layout->thread_frame = row->frame;
    layout->frame_previous = row->previous;
    layout->frame_code = row->code;
    layout->frame_instruction = row->instruction;
    layout->frame_owner = row->owner;
    layout->text_state = 32;
    layout->text_ascii = row->ascii;
}

/* _PyRuntime opens with a table of offsets for debuggers, whose own layout goes by version. */
static bool read_frames(const char *table, struct python_layout *layout)
{
    enum { FREE_THREADED = 16, FRAME_COPY = 304, CODE_COPIES = 392 };
    static const struct {
        uint16_t ident, frame, previous, code, instruction, owner, type, state, ascii;
    } slots[] = {
        {192, 184, 232, 240, 248, 264, 360, 544, 560},
        {216, 208, 256, 264, 272, 288, 408, 624, 640},
    };
    if (!table || memcmp(table, "xdebugpy", 8) != 0)
        return false;
    __typeof__(*slots) *slot = &slots[layout->minor - FIRST_DESCRIBED];
    layout->type = (uint16_t)python_word_in(table, slot->type);
    layout->thread_ident = (uint16_t)python_word_in(table, slot->ident);
    layout->thread_frame = (uint16_t)python_word_in(table, slot->frame);
    layout->frame_previous = (uint16_t)python_word_in(table, slot->previous);
    layout->frame_code = (uint16_t)python_word_in(table, slot->code);
    layout->frame_instruction = (uint16_t)python_word_in(table, slot->instruction);
    layout->frame_owner = (uint16_t)python_word_in(table, slot->owner);
    layout->text_state = (uint16_t)python_word_in(table, slot->state);
    layout->text_ascii = (uint16_t)python_word_in(table, slot->ascii);
    if (layout->minor >= 14 && python_word_in(table, FREE_THREADED)) {
        layout->frame_copy = (uint16_t)python_word_in(table, FRAME_COPY);
        layout->code_copies = (uint16_t)python_word_in(table, CODE_COPIES);
        layout->text_kind_bit = 8;
    }
    return true;
}

/* A PyTypeObject's fields, in words from its own type pointer. */
enum { TYPE_BASIC_SIZE = 3, TYPE_MEMBERS = 29 };

static uint64_t type_field(const struct python_layout *layout, const void *type, size_t field)
{
    return python_word_in(type, layout->type + 8 * field);
}

static uint16_t member_offset(const struct python_layout *layout, const void *type,
                              const char *name)
{
    const struct {
        const char *name;
        int type;
        int64_t offset;
        int flags;
        const char *doc;
    } *member = (const void *)(uintptr_t)type_field(layout, type, TYPE_MEMBERS);
    for (; member && member->name; member++)
        if (strcmp(member->name, name) == 0)
            return (uint16_t)member->offset;
    return 0;
}

/* The sizes are those of PyUnicodeObject and PyBytesObject, and show that `type` is right. */
static bool have_expected_sizes(const struct python_exports *exports,
                                const struct python_layout *layout)
{
    return layout->type <= 32 &&
           type_field(layout, exports->text_type, TYPE_BASIC_SIZE) == layout->text_wide + 8U &&
           type_field(layout, exports->bytes_type, TYPE_BASIC_SIZE) == layout->type + 25U;
}

bool python_layout_find(const struct python_exports *exports, struct python_layout *layout)
{
    enum { RELEASE_CANDIDATE = 0xc };
    *layout = (struct python_layout){
        .code_type = (uintptr_t)exports->code_type,
        .text_type = (uintptr_t)exports->text_type,
        .bytes_type = (uintptr_t)exports->bytes_type,
        .minor = exports->version >> 16 & 0xff,
        .text_kind_bit = 2,
    };
    if (exports->version >> 24 != 3 || layout->minor < OLDEST || layout->minor > NEWEST ||
        (exports->version >> 4 & 0xf) < RELEASE_CANDIDATE || !layout->code_type ||
        !layout->text_type || !layout->bytes_type)
        return false;
    if (layout->minor < FIRST_DESCRIBED)
        recall_frames(layout);
    else if (!read_frames(exports->runtime, layout))
        return false;
    layout->text_wide = layout->text_ascii + (layout->minor < 12 ? 24 : 16);
    if (!have_expected_sizes(exports, layout))
        return false;

    const void *code = exports->code_type;
    layout->code_file = member_offset(layout, code, "co_filename");
    layout->code_name = member_offset(layout, code, "co_name");
    layout->code_first_line = member_offset(layout, code, "co_firstlineno");
    layout->code_table =
        member_offset(layout, code, layout->minor == OLDEST ? "co_lnotab" : "co_linetable");
    layout->code_bytecode = (uint16_t)type_field(layout, code, TYPE_BASIC_SIZE);
    return layout->code_file && layout->code_name && layout->code_first_line &&
           layout->code_table && python_layout_is_sane(layout);
}
