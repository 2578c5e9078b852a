#include "made_python.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

enum { HEAP_BYTES = 1 << 21, GUARD_BYTES = 1 << 16, IDENT = 77 };

const struct python_layout made_layout = {
    .code_type = 0x1000,
    .text_type = 0x2000,
    .bytes_type = 0x3000,
    .minor = 12,
    .type = 8,
    .thread_ident = 136,
    .thread_frame = 56,
    .frame_previous = 8,
    .frame_code = 0,
    .frame_instruction = 56,
    .frame_owner = 70,
    .code_file = 112,
    .code_name = 128,
    .code_table = 136,
    .code_first_line = 68,
    .code_bytecode = 192,
    .text_state = 32,
    .text_kind_bit = 2,
    .text_ascii = 40,
    .text_wide = 56,
};

static char *heap;
static size_t heap_used_bytes;

struct python_view made_view(const struct python_layout *layout, bool peeks)
{
    static struct peek peek;
    static bool is_open;
    if (!is_open)
        peek = peek_open(0);
    is_open = true;
    return (struct python_view){layout, peeks ? &peek : NULL};
}

char *made_heap(size_t *used_bytes)
{
    *used_bytes = heap_used_bytes;
    return heap;
}

void made_heap_clear(void)
{
    heap_used_bytes = 0;
}

static char *allocate(size_t bytes)
{
    if (!heap) {
        char *all =
            mmap(NULL, HEAP_BYTES + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        cr_assert_neq(all, MAP_FAILED);
        heap = all + GUARD_BYTES;
        cr_assert_eq(mprotect(heap, HEAP_BYTES, PROT_READ | PROT_WRITE), 0);
    }
    char *block = heap + heap_used_bytes;
    heap_used_bytes += (bytes + 15) / 16 * 16;
    if (heap_used_bytes > HEAP_BYTES)
        cr_assert_fail("the heap is full");
    return memset(block, 0, bytes);
}

static void put(char *object, size_t offset, uint64_t word)
{
    memcpy(object + offset, &word, sizeof word);
}

static char *object_of(uint64_t type, uint64_t size, size_t bytes)
{
    char *object = allocate(bytes);
    put(object, made_layout.type, type);
    put(object, made_layout.type + 8U, size);
    return object;
}

uint64_t made_text(const uint32_t *points, size_t count)
{
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= points[i];
    size_t width = all < 0x100 ? 1 : all < 0x10000 ? 2 : 4;
    size_t offset = all < 0x80 ? made_layout.text_ascii : made_layout.text_wide;
    char *text = object_of(made_layout.text_type, count, offset + (count + 1) * width);
    put(text, made_layout.text_state, (width | 8 | (all < 0x80 ? 16 : 0)) << 2);
    for (size_t i = 0; i < count; i++)
        memcpy(text + offset + i * width, &points[i], width);
    return (uintptr_t)text;
}

static uint64_t made_ascii(const char *text)
{
    uint32_t points[256];
    size_t count = 0;
    for (; text[count]; count++)
        points[count] = (unsigned char)text[count];
    return made_text(points, count);
}

/* Its first instruction is on the line before `line`, and its second on that one. */
static uint64_t made_code(const char *file, uint64_t line)
{
    static const unsigned char lines[] = {0xe8, 3, 0xe8, 2};
    char *table = object_of(made_layout.bytes_type, sizeof lines, 32 + sizeof lines);
    memcpy(table + 32, lines, sizeof lines);
    char *code = object_of(made_layout.code_type, 2, made_layout.code_bytecode + 4U);
    put(code, made_layout.code_first_line, line);
    put(code, made_layout.code_file, made_ascii(file));
    put(code, made_layout.code_name, made_ascii("function"));
    put(code, made_layout.code_table, (uintptr_t)table);
    return (uintptr_t)code;
}

static char *frame_on(const char *previous)
{
    char *frame = allocate(80);
    put(frame, made_layout.frame_previous, (uintptr_t)previous);
    return frame;
}

struct python_state made_thread(const char *const *files)
{
    char *frame = NULL;
    for (size_t i = 0; files[i]; i++) {
        /* As if every third call came from C. */
        if (i % 3 == 0) {
            frame = frame_on(frame);
            frame[made_layout.frame_owner] = 3;
        }
        uint64_t code = made_code(files[i], i + 1);
        frame = frame_on(frame);
        put(frame, made_layout.frame_code, code);
        put(frame, made_layout.frame_instruction, code + made_layout.code_bytecode + 2);
    }
    char *current = allocate(8), *state = allocate(256);
    put(current, 0, (uintptr_t)frame);
    put(state, made_layout.thread_frame, (uintptr_t)current);
    put(state, made_layout.thread_ident, IDENT);
    return (struct python_state){(uintptr_t)state, IDENT};
}
