#include "cli/playground/guards.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

ps_status cli_token_new(cli_token *token, ps_error *err) {
    unsigned char bytes[CLI_TOKEN_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return PS_FAIL(err, PS_ERR_IO, "cannot make a token: %s", strerror(errno));
    for (int i = 0; i < PS_COUNT(bytes); i++)
        snprintf(&token->text[2 * i], 3, "%02x", bytes[i]);
    return PS_OK;
}

/* Any port will do, since a tunnel may end on another one. */
static bool is_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (int i = 0; host && i < PS_COUNT(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) != 0)
            continue;
        const char *rest = host + length;
        if (*rest == ':')
            rest += 1 + strspn(rest + 1, "0123456789");
        return *rest == '\0';
    }
    return false;
}

static bool is_own_origin(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

/* Takes the same time wherever the first difference is. */
static bool has_token(const char *url, const cli_token *token) {
    if (strlen(url) < CLI_TOKEN_LENGTH + 2 || url[0] != '/' || url[CLI_TOKEN_LENGTH + 1] != '/')
        return false;
    int difference = 0;
    for (int i = 0; i < CLI_TOKEN_LENGTH; i++)
        difference |= url[i + 1] ^ token->text[i];
    return difference == 0;
}

static bool is_json(const char *type) {
    static const char json[] = "application/json";
    return type && strcspn(type, "; ") == strlen(json) &&
           strncasecmp(type, json, strlen(json)) == 0;
}

cli_refusal cli_guard(const cli_request_head *head, const cli_token *token) {
    if (!is_loopback(head->host))
        return (cli_refusal){MHD_HTTP_FORBIDDEN, "the Host header must name loopback"};
    if (head->origin && !is_own_origin(head->origin, head->host))
        return (cli_refusal){MHD_HTTP_FORBIDDEN, "requests from another origin are refused"};
    if (!has_token(head->url, token))
        return (cli_refusal){MHD_HTTP_FORBIDDEN,
                             "the token is missing or wrong: open the whole address that "
                             "'pipesolve serve' printed, with its final slash"};
    if (head->content_length && strtoull(head->content_length, NULL, 10) > CLI_MAX_BODY)
        return (cli_refusal){MHD_HTTP_CONTENT_TOO_LARGE, CLI_BODY_TOO_LARGE};
    if (strcmp(head->method, "POST") == 0 && !is_json(head->content_type))
        return (cli_refusal){MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                             "the Content-Type must be application/json"};
    return (cli_refusal){0};
}
