#include "base/arguments.h"

#include <string.h>

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

enum {
    NUMBER_MAX_DIGITS = 9,
    NUMBER_MAX_BYTES = 32,
    NAME_MAX_BYTES = 96,
    PART_MAX_BYTES = 24,
    PART_MAX_DIGITS = 4,
    PART_MAX_BREAKS = 3,
    SUBCOMMAND_MAX_LETTERS = 11,
};

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c)
{
    return is_lower(c) || is_upper(c);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The length of the first of `words` that `text` starts with, in any case; or 0. */
static size_t starts_with_any(const char *text, size_t length, const char *words)
{
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        size_t same = 0;
        while (same < size && same < length && is_letter(text[same]) &&
               (text[same] | 0x20) == words[same])
            same++;
        if (same == size)
            return size;
    }
    return 0;
}

static bool is_any(const char *text, size_t length, const char *words)
{
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (size == length && starts_with_any(text, length, words) == size)
            return true;
    }
    return false;
}

/* Returns the number's end, or NULL. Zeros that lead it do not count in `digits`. */
static const char *past_number(const char *at, size_t *digits)
{
    at += *at == '-' || *at == '+';
    size_t whole = strspn(at, DIGITS);
    bool has_point = at[whole] == '.';
    size_t fraction = has_point ? strspn(at + whole + 1, DIGITS) : 0;
    if (whole + fraction == 0)
        return NULL;
    const char *end = at + whole + has_point + fraction;
    for (at += strspn(at, "0."); at < end; at++)
        *digits += is_digit(*at);
    if (*end != 'e' && *end != 'E')
        return end;
    end += 1 + (end[1] == '-' || end[1] == '+');
    size_t exponent = strspn(end, DIGITS);
    return exponent == 1 || exponent == 2 ? end + exponent : NULL;
}

bool argument_is_number(const char *text)
{
    size_t digits = 0;
    const char *end = past_number(text, &digits);
    while (end && *end == ',')
        end = past_number(end + 1, &digits);
    return end && !*end && end - text <= NUMBER_MAX_BYTES && digits <= NUMBER_MAX_DIGITS;
}

/* Random characters change often between digits, small letters and capitals. */
bool argument_is_name(const char *text, size_t length)
{
    size_t bytes = 0, digits = 0, breaks = 0;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (c == '-' || c == '_' || c == '.') {
            bytes = digits = breaks = 0;
            continue;
        }
        if (bytes++ > 0)
            breaks +=
                is_digit(c) != is_digit(text[i - 1]) || (is_upper(c) && is_lower(text[i - 1]));
        digits += is_digit(c);
        if (!(is_letter(c) || is_digit(c)) || bytes > PART_MAX_BYTES || digits > PART_MAX_DIGITS ||
            breaks > PART_MAX_BREAKS)
            return false;
    }
    return length > 0 && length <= NAME_MAX_BYTES && (is_letter(*text) || *text == '_');
}

/* Moves `at` to the next run of letters, or hump of one, and gives its length: 0 at the end. */
static size_t next_word(const char **at, const char *end)
{
    while (*at < end && !is_letter(**at))
        ++*at;
    const char *word = *at;
    size_t length = 0;
    while (word + length < end && is_letter(word[length]) &&
           !(length > 0 && is_upper(word[length]) && is_lower(word[length - 1])))
        length++;
    return length;
}

static bool has_word(const char *text, size_t length, const char *words)
{
    const char *end = text + length;
    for (size_t size; (size = next_word(&text, end)); text += size)
        if (is_any(text, size, words))
            return true;
    return false;
}

bool argument_names_secret(const char *text, size_t length)
{
    bool is_count = has_word(text, length, "max min num n per new total");
    for (size_t at = 0; at < length; at++) {
        const char *rest = text + at;
        size_t left = length - at;
        size_t harmless =
            starts_with_any(rest, left, "tokeniz tokenis passes bypass keyframe keypoint keyword");
        if (!harmless && is_count)
            harmless = starts_with_any(rest, left, "tokens");
        if (harmless)
            at += harmless - 1;
        else if (starts_with_any(rest, left,
                                 "token key secret pass pwd auth cred cookie signature bearer "
                                 "private licens licenc session login"))
            return true;
    }
    return has_word(text, length, "pw sig otp totp mfa psk pat jwt sas salt pincode") ||
           (has_word(text, length, "pin pins") && !has_word(text, length, "memory mem threads"));
}

bool argument_names_switch(const char *text, size_t length)
{
    const char *end = text + length;
    size_t first = next_word(&text, end);
    return is_any(text, first, "no use enable disable skip ask") ||
           has_word(text, (size_t)(end - text), "stdin");
}

bool argument_is_subcommand(const char *text, bool is_any_word)
{
    size_t length = strlen(text);
    if (!is_any_word)
        return strspn(text, LOWER_CASE) == length &&
               is_any(text, length,
                      "add bench benchmark build check convert create down download eval evaluate "
                      "exec export fit generate get infer install latency launch list load "
                      "predict pull push remove run serve server set show start status stop test "
                      "throughput train up update upload validate");
    size_t first = strspn(text, LOWER_CASE);
    bool is_joined = text[first] == '-' || text[first] == '_';
    size_t second = is_joined ? strspn(text + first + 1, LOWER_CASE) : 0;
    return first > 0 && first + is_joined + second == length && first <= SUBCOMMAND_MAX_LETTERS &&
           second <= SUBCOMMAND_MAX_LETTERS;
}

static bool is_plain_path(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!is_letter(text[i]) && !is_digit(text[i]) && (unsigned char)text[i] < 0x80 &&
            !strchr("/._-+", text[i]))
            return false;
    return true;
}

bool argument_is_program(const char *text, size_t length)
{
    if (memchr(text, '/', length))
        return is_plain_path(text, length);
    /* Not quite names are -bash, 7z, g++, and the start of the title "gunicorn: worker". */
    const char *end = text + length - (length > 0 && text[length - 1] == ':');
    text += text < end && (*text == '-' || is_digit(*text));
    for (const char *colons; (colons = memmem(text, (size_t)(end - text), "::", 2));
         text = colons + 2)
        if (!argument_is_name(text, (size_t)(colons - text)))
            return false;
    while (text < end && end[-1] == '+')
        end--;
    return argument_is_name(text, (size_t)(end - text));
}

bool argument_is_script(const char *text)
{
    const char *dot = strrchr(text, '.');
    return is_plain_path(text, strlen(text)) &&
           (*text == '/' || (dot && is_any(dot + 1, strlen(dot + 1), "py sh pl rb jl")));
}

bool program_is_interpreter(const char *name)
{
    size_t letters = strspn(name, LOWER_CASE);
    return is_any(name, letters, "python sh bash dash perl ruby julia") &&
           name[letters + strspn(name + letters, DIGITS ".")] == '\0';
}

bool program_is_wrapper(const char *name)
{
    return is_any(name, strlen(name),
                  "flock timeout env nice nohup setsid stdbuf time ionice taskset chrt numactl "
                  "chronic");
}

bool argument_is_quantity(const char *text)
{
    size_t length = strspn(text, DIGITS ".,-");
    return length > 0 && length <= NUMBER_MAX_DIGITS &&
           (!text[length] || (strchr("smhd", text[length]) && !text[length + 1]));
}
