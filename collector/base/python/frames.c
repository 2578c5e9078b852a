#include "base/python/frames.h"

#include "base/python/line_table.h"

enum {
    FRAME_BYTES = 128,
    CODE_BYTES = 256,
    /* From this owner on, a frame marks a call from C and has no code. */
    FIRST_FOREIGN_OWNER = 3,
    /* The low bits of a frame's reference to its code. */
    TAG_BITS = 3,
};

static size_t later_offset(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t frame_bytes(const struct python_layout *layout)
{
    size_t word = later_offset(later_offset(layout->frame_previous, layout->frame_code),
                               later_offset(layout->frame_instruction, layout->frame_copy));
    return later_offset(word + 8, layout->frame_owner + 1U);
}

static size_t code_bytes(const struct python_layout *layout)
{
    size_t texts = later_offset(layout->code_file, layout->code_name);
    size_t tables = later_offset(layout->code_table, layout->code_copies);
    size_t numbers = later_offset(layout->code_first_line, layout->type + 8U);
    return later_offset(later_offset(texts, tables), numbers) + 8;
}

bool python_layout_is_sane(const struct python_layout *layout)
{
    return frame_bytes(layout) <= FRAME_BYTES && code_bytes(layout) <= CODE_BYTES &&
           layout->text_ascii <= 128 && layout->type + 16 <= layout->text_ascii &&
           layout->text_state + 4 <= layout->text_ascii && layout->text_kind_bit < 16;
}

struct python_walk python_walk_start(const struct python_view *view, struct python_state state)
{
    const struct python_layout *layout = view->layout;
    struct python_walk walk = {.view = view};
    if (!state.address)
        return walk;
    walk.is_broken = python_word_at(view, state.address + layout->thread_ident) != state.ident;
    if (!walk.is_broken)
        walk.next = python_word_at(view, state.address + layout->thread_frame);
    /* These two versions keep it on the C stack, as a member of a _PyCFrame. */
    if (walk.next && (layout->minor == 11 || layout->minor == 12))
        walk.next = python_word_at(view, walk.next + (layout->minor == 11 ? 8 : 0));
    return walk;
}

bool python_walk_next(struct python_walk *walk, struct python_frame *found)
{
    const struct python_view *view = walk->view;
    const struct python_layout *layout = view->layout;
    char buffer[CODE_BYTES];
    while (walk->next) {
        found->frame = walk->next;
        const char *frame =
            python_fetch(view, found->frame, buffer, view->peek ? frame_bytes(layout) : 0);
        if (!frame || ++walk->depth > PYTHON_MOST_DEPTH)
            break;
        walk->next = python_word_in(frame, layout->frame_previous);
        if (layout->frame_owner && (uint8_t)frame[layout->frame_owner] >= FIRST_FOREIGN_OWNER)
            continue;
        found->code = python_word_in(frame, layout->frame_code) & ~(uint64_t)TAG_BITS;
        const char *code =
            python_fetch(view, found->code, buffer, view->peek ? code_bytes(layout) : 0);
        if (!code || python_word_in(code, layout->type) != layout->code_type) {
            walk->next = found->frame;
            break;
        }
        /* The interpreter's stub beneath an __init__. */
        if (layout->minor >= 13 && python_int_in(code, layout->code_first_line) == 0)
            continue;
        found->file = python_word_in(code, layout->code_file);
        return true;
    }
    walk->is_broken |= walk->next != 0;
    walk->next = 0;
    return false;
}

static int64_t offset_of(const struct python_view *view, const struct python_frame *at,
                         const char *frame, const char *code)
{
    const struct python_layout *layout = view->layout;
    if (layout->minor <= 10)
        return (int64_t)python_int_in(frame, layout->frame_instruction) *
               (layout->minor == 9 ? 1 : 2);
    uint64_t bytecode = at->code + layout->code_bytecode;
    if (layout->code_copies) {
        uint64_t index = (uint32_t)python_int_in(frame, layout->frame_copy);
        bytecode = python_word_at(view, python_word_in(code, layout->code_copies) + 8 + 8 * index);
    }
    return (int64_t)(python_word_in(frame, layout->frame_instruction) - bytecode);
}

bool python_position_of(const struct python_view *view, const struct python_frame *at,
                        struct python_position *position)
{
    const struct python_layout *layout = view->layout;
    char frame_buffer[FRAME_BYTES], code_buffer[CODE_BYTES];
    const char *frame = python_fetch(view, at->frame, frame_buffer, frame_bytes(layout));
    const char *code = python_fetch(view, at->code, code_buffer, code_bytes(layout));
    if (!frame || !code ||
        (python_word_in(frame, layout->frame_code) & ~(uint64_t)TAG_BITS) != at->code)
        return false;
    int64_t offset = offset_of(view, at, frame, code);
    *position = (struct python_position){
        .name = python_word_in(code, layout->code_name),
        .table = python_bytes_data(view, python_word_in(code, layout->code_table)),
        .first_line = python_int_in(code, layout->code_first_line),
        .offset = (int32_t)offset,
    };
    return offset >= -2 && offset <= INT32_MAX && position->table.address;
}

bool python_place_of(const struct python_view *view, const struct python_frame *frame,
                     struct python_place *place)
{
    struct python_position position;
    if (!python_position_of(view, frame, &position))
        return false;
    place->line = python_line_at(view, position.table, position.first_line, position.offset);
    return place->line && python_text(view, frame->file, place->file, sizeof place->file) &&
           python_text(view, position.name, place->function, sizeof place->function);
}
