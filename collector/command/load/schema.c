#include "command/load/schema.h"

#include "report/json/json.h"

struct schema {
    struct text *out;
    struct list shapes; /* those referred to so far; each gets a definition */
};

static void add_reference(struct schema *schema, const struct shape *shape)
{
    size_t i = 0;
    while (i < schema->shapes.count && schema->shapes.items[i] != shape)
        i++;
    if (i == schema->shapes.count)
        list_append(schema->out->pool, &schema->shapes, (void *)shape);
    text_add(schema->out, "\"$ref\": \"#/$defs/");
    text_add(schema->out, shape->name);
    text_add(schema->out, "\"");
}

static void add_scalar_type(struct text *out, const struct field *field)
{
    const char *type = field_is_integer(field)     ? "integer"
                       : field->kind == FIELD_REAL ? "number"
                       : field->kind == FIELD_BOOL ? "boolean"
                                                   : "string";
    text_add(out, field->nullable ? "\"type\": [" : "\"type\": ");
    json_add_string(out, type);
    if (field->nullable)
        text_add(out, ", \"null\"]");
    if (field_is_integer(field) && field->kind != FIELD_NUMBER)
        text_add(out, ", \"minimum\": 0");
}

static void add_type(struct schema *schema, const struct field *field)
{
    struct text *out = schema->out;
    switch (field->kind) {
    case FIELD_TEXTS:
        text_add(out, "\"type\": \"array\", \"items\": {\"type\": \"string\"}");
        break;
    case FIELD_HISTOGRAM:
        text_add(out, "\"type\": \"array\", \"items\": {\"type\": \"array\", \"minItems\": 2, "
                      "\"maxItems\": 2, \"items\": {\"type\": \"integer\", \"minimum\": 0}}");
        break;
    case FIELD_OBJECT:
        add_reference(schema, field->shape);
        break;
    case FIELD_OPTIONAL:
        text_add(out, "\"anyOf\": [{");
        add_reference(schema, field->shape);
        text_add(out, "}, {\"type\": \"null\"}]");
        break;
    case FIELD_LIST:
        text_add(out, "\"type\": \"array\", \"items\": {");
        add_reference(schema, field->shape);
        text_add(out, "}");
        break;
    case FIELD_DICT:
        text_add(out, "\"type\": \"object\", \"additionalProperties\": {");
        add_type(schema, &field->shape->fields[1]);
        text_add(out, "}");
        break;
    default:
        add_scalar_type(out, field);
    }
}

static void list_keys(struct pool *pool, struct list *fields, const struct shape *shape)
{
    for (const struct field *field = shape->fields; field->key; field++) {
        if (field->hidden)
            continue;
        if (field->kind == FIELD_INLINE)
            list_keys(pool, fields, field->shape);
        else
            list_append(pool, fields, (void *)field);
    }
}

static void add_definition(struct schema *schema, const struct shape *shape)
{
    struct text *out = schema->out;
    struct list fields = {0};
    list_keys(out->pool, &fields, shape);

    json_add_string(out, shape->name);
    text_add(out, ": {\n      \"type\": \"object\",\n      \"properties\": {");
    for (size_t i = 0; i < fields.count; i++) {
        const struct field *field = fields.items[i];
        text_add(out, i ? ",\n        " : "\n        ");
        json_add_string(out, field->key);
        text_add(out, ": {\"description\": ");
        json_add_string(out, field->doc ? field->doc : "");
        text_add(out, ", ");
        add_type(schema, field);
        text_add(out, "}");
    }
    text_add(out, "\n      },\n      \"required\": [");
    for (size_t i = 0; i < fields.count; i++) {
        text_add(out, i ? ", " : "");
        json_add_string(out, ((const struct field *)fields.items[i])->key);
    }
    text_add(out, "]\n    }");
}

void schema_write(struct text *out, const struct shape *shape)
{
    struct schema schema = {.out = out};
    text_add(out, "{\n  \"$schema\": \"https://json-schema.org/draft/2020-12/schema\",\n"
                  "  \"title\": \"gpuprof ");
    text_add(out, shape->name);
    text_add(out, "\",\n  ");
    add_reference(&schema, shape);
    text_add(out, ",\n  \"$defs\": {");
    for (size_t i = 0; i < schema.shapes.count; i++) {
        text_add(out, i ? ",\n    " : "\n    ");
        add_definition(&schema, schema.shapes.items[i]);
    }
    text_add(out, "\n  }\n}\n");
}
