#include "command/gate/rules/rule.h"

#include <math.h>
#include <string.h>

#include "command/gate/rules/words.h"
#include "command/load/text_file.h"
#include "command/os/files.h"
#include "command/os/printf.h"

static bool is_sign(const char *at)
{
    return (at[0] == '<' || at[0] == '>') && (at[1] == '=' || (at[1] == ' ' && at[2] == '='));
}

static bool is_per(const char *at)
{
    return rule_starts_with(at, " per");
}

static const char *check_unit(struct pool *pool, const struct rule *rule, const char *text,
                              struct quantity limit)
{
    static const char *const kinds[] = {"a count", "a size", "a time"};
    enum unit unit = rule->metric.unit;
    /* Only an ending such as "_bytes" gives a counter a unit. */
    if (rule->metric.is_counter && (unit == UNIT_COUNT || limit.unit == UNIT_COUNT))
        return NULL;
    if (limit.unit != UNIT_COUNT && limit.unit != unit)
        return pool_printf(pool, "%s is %s, but '%s' is %s", rule->subject, kinds[unit], text,
                           kinds[limit.unit]);
    if (limit.unit != UNIT_COUNT)
        return NULL;
    if (unit == UNIT_NS && limit.value > 0 && !rule->metric.names_its_unit)
        return pool_printf(pool,
                           "'%s' is ambiguous: %s is a time, which needs a unit such as ms or s",
                           text, rule->subject);
    if (limit.value != floor(limit.value) && !rule->region)
        return pool_printf(pool, "'%s' is ambiguous: %s is a whole number", text, rule->subject);
    return NULL;
}

static const char *parse_limit(struct pool *pool, const char *value, struct rule *rule)
{
    if (!*value)
        return pool_printf(pool, "%s has no limit after its sign", rule->subject);
    if (rule_find(value, is_per))
        return "'per REGION' goes before the sign: write METRIC per REGION <= VALUE";
    if (has_clause(value))
        return "sites and regions are chosen before the sign, as in: syncs at train.py <= 1";
    struct quantity limit;
    const char *error = quantity_parse(pool, value, rule->metric.unit, &limit);
    if (error)
        return error;
    rule->limit = limit.value;
    return check_unit(pool, rule, value, limit);
}

/* A counter of the program's may have any name, even "requests in flight". */
static const char *parse_sides(struct pool *pool, char *subject, const char *value,
                               struct rule *rule)
{
    enum metric_scope scope = rule->region ? METRIC_OF_REGION : METRIC_OF_JOB;
    struct metric *counter = pool_alloc(pool, sizeof *counter);
    if (has_clause(subject) && !metric_parse(pool, subject, scope, counter) && counter->is_counter)
        rule->namesake = counter;
    const char *error = clauses_parse(pool, subject, scope, &rule->metric, &rule->clauses);
    error = error ? error : parse_limit(pool, value, rule);
    if (!error || !rule->namesake)
        return error;
    counter->if_absent = error;
    rule->metric = *counter;
    rule->clauses = (struct clauses){0};
    return parse_limit(pool, value, rule);
}

static const char *parse_rule(struct pool *pool, char *line, struct rule *rule)
{
    char *sign = rule_find(line, is_sign);
    if (!sign)
        return pool_printf(pool, "'%s' is not a rule: write METRIC [per REGION] <= VALUE", line);
    rule->at_least = *sign == '>';
    char *value = strchr(sign, '=') + 1;
    value[strcspn(value, "#")] = '\0';
    value = rule_trimmed(value);
    *sign = '\0';
    rule->subject = pool_text(pool, rule_trimmed(line));

    char *per = rule_find(line, is_per);
    if (per) {
        rule->region = rule_unquoted(rule_trimmed(per + strlen(" per")));
        *per = '\0';
        if (!*rule->region)
            return "'per' needs the name of a region";
    }
    return parse_sides(pool, rule_trimmed(line), value, rule);
}

static void add_error(struct pool *pool, struct budget *budget, const char *origin,
                      const char *error)
{
    list_append(pool, &budget->errors, pool_printf(pool, "%s: %s", origin, error));
}

static bool holds_no_rule(const char *line)
{
    return *line == '\0' || *line == '#';
}

static void add_tidy_line(struct pool *pool, struct budget *budget, char *line, const char *origin)
{
    struct rule *rule = pool_alloc(pool, sizeof *rule);
    rule->origin = origin;
    const char *error;
    if (strlen(line) > BUDGET_MAX_LINE_BYTES)
        error = pool_printf(pool, "is longer than the limit of %d bytes", BUDGET_MAX_LINE_BYTES);
    else if (budget->rules.count == BUDGET_MAX_RULES)
        error = pool_printf(pool, "is past the limit of %d rules", BUDGET_MAX_RULES);
    else
        error = parse_rule(pool, line, rule);
    if (error)
        add_error(pool, budget, origin, error);
    else
        list_append(pool, &budget->rules, rule);
}

void budget_add_rule(struct pool *pool, struct budget *budget, const char *line, const char *origin)
{
    char *clean = text_tidied(pool, line);
    if (holds_no_rule(clean))
        add_error(pool, budget, origin, "holds no rule");
    else
        add_tidy_line(pool, budget, clean, origin);
}

void budget_add_bytes(struct pool *pool, struct budget *budget, const void *bytes, size_t length,
                      const char *name)
{
    struct text text = {.pool = pool};
    const char *error = text_of_file(&text, bytes, length);
    const char *at = error ? "" : text_string(&text);
    if (at[strspn(at, " \t\r\n")] == '{') {
        error = "is JSON, not a budget; a profile goes after --baseline";
        at = "";
    }
    bool has_rules = false;
    for (size_t number = 1; *at && budget->errors.count < BUDGET_MAX_ERRORS; number++) {
        size_t line_length = strcspn(at, "\r\n");
        char *line =
            line_length > 0 ? text_tidied(pool, pool_text_bytes(pool, at, line_length)) : "";
        if (!holds_no_rule(line)) {
            has_rules = true;
            add_tidy_line(pool, budget, line, pool_printf(pool, "%s:%zu", name, number));
        }
        at += line_length;
        at += strncmp(at, "\r\n", 2) == 0 ? 2 : *at != '\0';
    }
    if (!has_rules && !*at)
        add_error(pool, budget, name, error ? error : "holds no rule, so it would pass anything");
}

void budget_add_file(struct pool *pool, struct budget *budget, const char *path)
{
    struct text content = {.pool = pool};
    const char *error = file_read(&content, path, BUDGET_MAX_BYTES);
    if (error)
        add_error(pool, budget, path, error);
    else
        budget_add_bytes(pool, budget, text_string(&content), content.length, path);
}
