#include <criterion/criterion.h>

#include "base/secrets.h"

/* Here a '|' stands between arguments. */
static const char *hidden(const char *command)
{
    static char in[512], out[2048];
    size_t length = strlen(command) + 1;
    for (size_t i = 0; i < length; i++)
        in[i] = command[i] == '|' ? '\0' : command[i];
    size_t size = secrets_hide(in, length, out, sizeof out);
    for (size_t i = 0; i + 1 < size; i++)
        out[i] = out[i] ? out[i] : '|';
    return out;
}

Test(secrets, values_are_hidden)
{
    static const char *const cases[][2] = {
        {"app|--token|abc|data", "app|--token|***|data"},
        {"app|--API_KEY=two words", "app|--API_KEY=***"},
        {"env|HF_TOKEN=abc|app", "env|HF_TOKEN=***|app"},
        {"app|--accessKeyId=abc", "app|--accessKeyId=***"},
        {"sh|-c|PASSWORD='a b' app --secret c d", "sh|-c|PASSWORD='***' app --secret *** d"},
        {"app|{\"password\": \"abc\", \"n\": 1}", "app|{\"password\": \"***\", \"n\": 1}"},
        {"curl|-H|Authorization: Bearer abc", "curl|-H|Authorization:***"},
        {"app|postgres://me:abc@db/x", "app|postgres://me:***@db/x"},
        {"app|https://h/x?sig=abc&n=1", "app|https://h/x?sig=***&n=1"},
        {"app|hf_ABCDEFGHIJKLMNOPQRSTUVWX", "app|***"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(hidden(cases[i][0]), cases[i][1]);
}

Test(secrets, ordinary_arguments_stay)
{
    static const char *const cases[] = {
        "train.py|--tokenizer|gpt2|--max-tokens=512", "app|--passes|3||-", "app|--no-auth|--fast",
        "app|https://example.org/a@b", "app|hf_transfer_enabled_for_all"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(hidden(cases[i]), cases[i]);
}

Test(secrets, any_text_fits_its_room_and_keeps_its_arguments)
{
    static const char *const pieces[] = {"key", "--", "=", ":", "://", "@",
                                         "'",   "\"", " ", "x", ""};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char in[128], out[512];
        size_t length = 0;
        for (int i = rand_r(&seed) % 24; i > 0; i--) {
            const char *piece = pieces[(size_t)rand_r(&seed) % (sizeof pieces / sizeof *pieces)];
            length = (size_t)(stpcpy(in + length, piece) - in) + !*piece;
        }
        in[length++] = '\0';
        size_t size = secrets_hide(in, length, out, sizeof out);
        long arguments = 0;
        for (size_t i = 0; i < length; i++)
            arguments += !in[i];
        for (size_t i = 0; i < size; i++)
            arguments -= !out[i];
        if (arguments != 0 || size > secrets_room(length))
            cr_assert_fail("round %d: %s", round, in);
    }
}
