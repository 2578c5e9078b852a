#include "command/gate/rules/words.h"

#include <string.h>
#include <strings.h>

char *rule_trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' '; end--)
        text[end - 1] = '\0';
    return text;
}

char *rule_unquoted(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

bool rule_starts_with(const char *at, const char *words)
{
    size_t length = strlen(words);
    return strncasecmp(at, words, length) == 0 && (at[length] == ' ' || at[length] == '\0');
}

char *rule_find(const char *text, bool (*accepts)(const char *at))
{
    size_t depth = 0;
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        if (at[0] == '\\' && at[1])
            at++;
        else if (*at == '"' && depth == 0)
            quoted = !quoted;
        else if (*at == '[' && !quoted)
            depth++;
        else if (*at == ']' && depth > 0)
            depth--;
        else if (depth == 0 && !quoted && accepts(at))
            return (char *)at;
    }
    return NULL;
}
