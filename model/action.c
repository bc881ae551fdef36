#include "model/action.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *ps_kind_name(ps_kind kind) {
    static const char *const names[PS_KINDS] = {"F", "I", "W", "B", "VF", "VB", "GF", "GB"};
    return (unsigned)kind < PS_KINDS ? names[kind] : "?";
}

/* Large results hold a million actions, where snprintf would take most of the run. */
static char *put_number(char *at, int number) {
    if (number < 0)
        *at++ = '-';
    unsigned rest = number < 0 ? 0U - (unsigned)number : (unsigned)number;
    int digits = 1;
    for (unsigned probe = rest; probe >= 10; probe /= 10)
        digits++;
    for (int i = digits - 1; i >= 0; i--, rest /= 10)
        at[i] = (char)('0' + rest % 10);
    return at + digits;
}

ps_action_text ps_action_format(ps_action action) {
    ps_action_text out = {{0}};
    char *at = action.kind < PS_STAGE_KINDS ? put_number(out.text, action.stage) : out.text;
    put_number(stpcpy(at, ps_kind_name(action.kind)), action.microbatch);
    return out;
}

/* The text after the digits; NULL when there are none, or too many for an int. */
static const char *take_number(const char *text, int *number) {
    const char *at = text;
    for (*number = 0; *at >= '0' && *at <= '9'; at++) {
        if (*number > (INT_MAX - 9) / 10)
            return NULL;
        *number = *number * 10 + (*at - '0');
    }
    return at == text ? NULL : at;
}

bool ps_action_parse(const char *text, ps_action *action) {
    const char *after_stage = take_number(text, &action->stage);
    const char *at = after_stage ? after_stage : text;
    int end = after_stage ? PS_STAGE_KINDS : PS_KINDS;
    for (int kind = after_stage ? 0 : PS_STAGE_KINDS; kind < end; kind++) {
        const char *name = ps_kind_name((ps_kind)kind);
        if (strncasecmp(at, name, strlen(name)) != 0)
            continue;
        action->kind = (ps_kind)kind;
        at = take_number(at + strlen(name), &action->microbatch);
        return at && *at == '\0';
    }
    return false;
}
