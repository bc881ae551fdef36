#include "tests/support/json.h"

#include <string.h>

#include "tests/support/testing.h"

json_t *test_json(const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    json_t *json;
    ps_error err;
    assert_ok(ps_json_parse(text, &json, &err), &err);
    return json;
}
