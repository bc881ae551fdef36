#include "cli/flags.h"
#include "cli/manual/manual.h"
#include "cli/registry.h"

static const char opening[] =
    ".TH PIPESOLVE 1 " CLI_BUILD_DATE " \"pipesolve " PS_VERSION "\" \"User Commands\"\n"
    ".nh\n.ad l\n"
    ".SH NAME\n"
    "pipesolve \\- find pipeline-parallel schedules and prove how good they are\n"
    ".SH SYNOPSIS\n"
    "\\fBpipesolve\\fR \\fICOMMAND\\fR [\\fIARGUMENTS\\fR]\n.br\n"
    "\\fBpipesolve help\\fR [\\fICOMMAND\\fR]\n.br\n"
    "\\fBpipesolve \\-\\-version\\fR\n"
    ".SH DESCRIPTION\n"
    "Given the times of a model's stages and a memory cap, pipesolve finds the order of forward\n"
    "and backward passes with the least idle time, with a bound that no schedule can beat.\n"
    "A workload is a JSON file, flags, or both; flags win.\n"
    "Results go to standard output, and progress and errors to standard error.\n"
    ".SH COMMANDS\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B PIPESOLVE_CACHE\nThe SQLite file in which results are remembered.\n"
    ".TP\n.B XDG_CACHE_HOME\nWithout it, the file is in this folder, or else in ~/.cache.\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nA file or system failure.\n"
    ".TP\n.B 2\nBad usage or input.\n"
    ".TP\n.B 3\nThe memory cap is infeasible, or a schedule is invalid.\n"
    ".SH SEE ALSO\n"
    "The full manual and the examples are in share/doc/pipesolve, under the same prefix.\n";

static void write_escaped(FILE *file, const char *text) {
    fputs("\\&", file); /* a dot that starts a line would be a request */
    for (; *text; text++) {
        switch (*text) {
        case '-':
            fputs("\\-", file);
            break;
        case '\\':
            fputs("\\e", file);
            break;
        case '\'':
            fputs("\\(aq", file);
            break;
        case '\n':
            fputs("\n\\&", file);
            break;
        default:
            fputc(*text, file);
        }
    }
}

static void write_between(FILE *file, const char *before, const char *text, const char *after) {
    fputs(before, file);
    write_escaped(file, text);
    fputs(after, file);
}

static void write_flags(FILE *file, const cli_flag_set *set, cli_flag_group group) {
    for (int i = 0; i < set->count; i++) {
        const cli_flag *flag = &set->flags[i];
        if (set->groups[i] != group)
            continue;
        fputs(".TP\n", file);
        if (flag->letter)
            fprintf(file, "\\fB\\-%c\\fR, ", flag->letter);
        write_between(file, "\\fB\\-\\-", flag->name, "\\fR");
        if (flag->placeholder)
            write_between(file, " \\fI", flag->placeholder, "\\fR");
        write_between(file, "\n", flag->help, "\n");
    }
}

/* Groups that several commands share are named here, and described once, further down. */
static void write_shared_groups(FILE *file, const cli_flag_set *set) {
    const char *before = ".PP\nMore flags: ";
    for (int i = 0; i < set->count; i++) {
        if (set->groups[i] == CLI_GROUP_OWN || (i > 0 && set->groups[i] == set->groups[i - 1]))
            continue;
        fprintf(file, "%s\\fB%s\\fR", before, cli_group_title(set->groups[i]));
        before = ", ";
    }
    fputs(".\n", file);
}

static void write_command(FILE *file, const cli_command *command) {
    fprintf(file, ".SS pipesolve %s ", command->name);
    write_between(file, "", command->operands ? command->operands : "", "\n");
    write_between(file, "\\fI", command->summary, "\\fR\n");
    if (command->details)
        write_between(file, ".PP\n", command->details, "\n");
    cli_flag_set set;
    cli_command_flags(command, &set);
    write_flags(file, &set, CLI_GROUP_OWN);
    write_shared_groups(file, &set);
    write_between(file, ".PP\nExample:\n.RS 4\n.EX\n", command->example, "\n.EE\n.RE\n");
}

void cli_write_man_page(FILE *file) {
    fputs(opening, file);
    for (int i = 0; cli_command_at(i); i++)
        write_command(file, cli_command_at(i));
    fputs(".SH SHARED FLAGS\n", file);
    cli_flag_set shared;
    cli_command_flags(&(cli_command){.shared_flags = ~0U}, &shared);
    for (cli_flag_group group = CLI_GROUP_OWN + 1; group < CLI_GROUPS; group++) {
        fprintf(file, ".SS %s\n", cli_group_title(group));
        write_flags(file, &shared, group);
    }
    fputs(closing, file);
}
