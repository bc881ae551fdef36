#include <errno.h>
#include <fcntl.h>
#include <gsl/gsl_errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/args.h"
#include "cli/help.h"
#include "cli/registry.h"

static int run_command(const cli_command *command, int count, const char *const *words) {
    cli_args args;
    ps_error err;
    int status = CLI_EXIT_OK;
    if (cli_args_parse(command, count, words, &args, &err) != PS_OK) {
        status = cli_fail(&err);
        fprintf(stderr, "See 'pipesolve %s --help'.\n", command->name);
    } else if (cli_has(&args, "help")) {
        cli_print_help(stdout, command);
    } else {
        status = command->run(&args);
    }
    cli_args_release(&args);
    return status;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool asks_for_version(const char *word) {
    return strcmp(word, "version") == 0 || strcmp(word, "--version") == 0 ||
           strcmp(word, "-V") == 0;
}

static int dispatch(int count, const char *const *words) {
    if (count <= 0) {
        cli_print_overview(stderr);
        return CLI_EXIT_USAGE;
    }
    if (asks_for_version(words[0])) {
        puts("pipesolve " PS_VERSION);
        return CLI_EXIT_OK;
    }
    bool help = asks_for_help(words[0]);
    if (help && (count == 1 || asks_for_help(words[1]))) {
        cli_print_overview(stdout);
        return CLI_EXIT_OK;
    }
    const cli_command *command;
    ps_error err;
    if (cli_command_find(words[help ? 1 : 0], &command, &err) != PS_OK)
        return cli_fail(&err);
    if (!help)
        return run_command(command, count - 1, words + 1);
    cli_print_help(stdout, command);
    return CLI_EXIT_OK;
}

/* A reader that has seen enough, such as `head`, is no failure. */
static bool reader_has_left(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

static int finish_output(int status) {
    cli_progress_end();
    int cause = fflush(stdout) != 0 ? errno : EIO;
    if (!ferror(stdout) || reader_has_left())
        return status;
    fprintf(stderr, "pipesolve: cannot write to standard output: %s\n", strerror(cause));
    return CLI_EXIT_SYSTEM;
}

/* Were one of them closed, the next file opened would take its number and get our messages. */
static void occupy_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv) {
    occupy_standard_descriptors();
    /* A failed write must return, so that results are still stored and partial files removed. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    gsl_set_error_handler_off();
    return finish_output(dispatch(argc - 1, (const char *const *)argv + 1));
}
