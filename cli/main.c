#include "cli/command.h"

int main(void) {
    return CLI_EXIT_USAGE;
}
