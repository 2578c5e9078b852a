#include "stacks/cfi.h"

#include <stddef.h>
#include <string.h>

#if defined(__x86_64__)
enum { REGISTER_FP = 6, REGISTER_SP = 7 };
#else
enum { REGISTER_FP = 29, REGISTER_SP = 31 };
#endif

enum { REGISTER_UNKNOWN = 999, MAX_REMEMBERED = 4 };

enum pointer_encoding {
    ENCODING_UDATA4 = 0x03,
    ENCODING_PCREL_SDATA4 = 0x1b,
    ENCODING_DATAREL_SDATA4 = 0x3b,
};

enum operation {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These three hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

/* Past its end it yields zeroes. */
struct reader {
    const uint8_t *next;
    const uint8_t *end;
};

struct row {
    uint64_t frame_register;
    struct cfi_rule rule;
};

struct machine {
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_register;
    uintptr_t address;
    struct row row;
    struct row initial;
    struct row remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static void skip(struct reader *reader, uint64_t bytes)
{
    size_t left = (size_t)(reader->end - reader->next);
    reader->next += bytes < left ? bytes : left;
}

static uint64_t read_fixed(struct reader *reader, size_t bytes)
{
    uint64_t value = 0;
    if ((size_t)(reader->end - reader->next) >= bytes)
        memcpy(&value, reader->next, bytes);
    skip(reader, bytes);
    return value;
}

static uint64_t read_leb(struct reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint64_t byte = read_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) ? value | UINT64_MAX << (shift + 7) : value;
    }
    return value;
}

static uint64_t read_unsigned(struct reader *reader)
{
    return read_leb(reader, false);
}

static int32_t int32_at(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* A CIE or an FDE, after its length. */
static struct reader record_at(const uint8_t *start)
{
    int32_t length = int32_at(start);
    return (struct reader){start + 4, start + 4 + (length > 0 ? length : 0)};
}

static void set_saved(struct machine *machine, uint64_t number, uint64_t factored_offset)
{
    int32_t offset = (int32_t)(factored_offset * (uint64_t)machine->data_factor);
    if (number == machine->return_register)
        machine->row.rule.return_offset = offset;
    else if (number == REGISTER_FP)
        machine->row.rule.fp_offset = offset;
}

static void restore(struct machine *machine, uint64_t number)
{
    if (number == machine->return_register)
        machine->row.rule.return_offset = machine->initial.rule.return_offset;
    else if (number == REGISTER_FP)
        machine->row.rule.fp_offset = machine->initial.rule.fp_offset;
}

static bool change_register(struct machine *machine, struct reader *code, unsigned operation)
{
    uint64_t number = read_unsigned(code);
    switch (operation) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_saved(machine, number, read_leb(code, operation == CFA_OFFSET_EXTENDED_SF));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(machine, number);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_saved(machine, number, 0);
        return true;
    case CFA_REGISTER:
        read_unsigned(code);
        break;
    case CFA_EXPRESSION:
        skip(code, read_unsigned(code));
        break;
    default:
        return false;
    }
    return number != machine->return_register && number != REGISTER_FP;
}

/* False for an operation that a rule cannot express. */
static bool execute(struct machine *machine, struct reader *code)
{
    unsigned byte = (unsigned)read_fixed(code, 1);
    unsigned operation = byte & 0xc0 ? byte & 0xc0 : byte;
    switch (operation) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE:
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(code);
        return true;
    case CFA_ADVANCE_LOC:
        machine->address += (byte & 0x3f) * machine->code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->address +=
            read_fixed(code, 1U << (byte - CFA_ADVANCE_LOC1)) * machine->code_factor;
        return true;
    case CFA_OFFSET:
        set_saved(machine, byte & 0x3f, read_unsigned(code));
        return true;
    case CFA_RESTORE:
        restore(machine, byte & 0x3f);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
        if (operation != CFA_DEF_CFA_OFFSET)
            machine->row.frame_register = read_unsigned(code);
        if (operation != CFA_DEF_CFA_REGISTER)
            machine->row.rule.frame_offset = (int32_t)read_unsigned(code);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        machine->row.frame_register = REGISTER_UNKNOWN;
        skip(code, read_unsigned(code));
        return true;
    default:
        return change_register(machine, code, operation);
    }
}

static bool run_until(struct machine *machine, struct reader code, uintptr_t address)
{
    while (code.next < code.end && machine->address <= address)
        if (!execute(machine, &code))
            return false;
    return true;
}

/* How the FDEs give their addresses; 0 for a signal frame or an unknown letter. */
static uint64_t address_encoding(const char *letters, struct reader data)
{
    uint64_t encoding = 0;
    for (; *letters; letters++) {
        if (*letters == 'R')
            encoding = read_fixed(&data, 1);
        else if (*letters == 'L')
            skip(&data, 1);
        else if (*letters == 'P')
            skip(&data, (read_fixed(&data, 1) & 7) == ENCODING_UDATA4 ? 4 : 8);
        else if (*letters != 'B')
            return 0;
    }
    return encoding;
}

/* Runs the instructions that a CIE gives to all its functions. */
static bool start_machine(struct machine *machine, struct reader cie)
{
    skip(&cie, 4);
    uint64_t version = read_fixed(&cie, 1);
    const char *letters = (const char *)cie.next;
    while (read_fixed(&cie, 1))
        continue;
    if (cie.next == cie.end || letters[0] != 'z')
        return false;
    machine->code_factor = read_unsigned(&cie);
    machine->data_factor = (int64_t)read_leb(&cie, true);
    machine->return_register = version == 1 ? read_fixed(&cie, 1) : read_unsigned(&cie);
    uint64_t data_bytes = read_unsigned(&cie);
    if (address_encoding(letters + 1, cie) != ENCODING_PCREL_SDATA4)
        return false;
    skip(&cie, data_bytes);
    bool understood = run_until(machine, cie, UINTPTR_MAX);
    machine->initial = machine->row;
    return understood;
}

/* The FDE of the last function that starts at or before `address`. */
static const uint8_t *search_index(const uint8_t *index, uintptr_t address)
{
    if (index[0] != 1 || index[1] != ENCODING_PCREL_SDATA4 || index[2] != ENCODING_UDATA4 ||
        index[3] != ENCODING_DATAREL_SDATA4)
        return NULL;
    const uint8_t *pairs = index + 12;
    size_t low = 0;
    for (size_t high = (uint32_t)int32_at(index + 8); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (int32_at(pairs + 8 * middle) <= (intptr_t)(address - (uintptr_t)index))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index + int32_at(pairs + 8 * low - 4) : NULL;
}

bool cfi_find_rule(const uint8_t *index, uintptr_t address, struct cfi_rule *rule)
{
    const uint8_t *start = search_index(index, address);
    struct machine machine = {0};
    if (!start || !start_machine(&machine, record_at(start + 4 - int32_at(start + 4))))
        return false;

    struct reader fde = record_at(start);
    skip(&fde, 4);
    machine.address = (uintptr_t)fde.next;
    machine.address += (uintptr_t)(intptr_t)(int32_t)read_fixed(&fde, 4);
    if (address - machine.address >= read_fixed(&fde, 4))
        return false;
    skip(&fde, read_unsigned(&fde));
    if (!run_until(&machine, fde, address))
        return false;
    *rule = machine.row.rule;
    rule->from_fp = machine.row.frame_register == REGISTER_FP;
    return rule->from_fp || machine.row.frame_register == REGISTER_SP;
}
