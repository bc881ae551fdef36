#include "cli/playground/microhttpd.h"

#include <dlfcn.h>

#define LIBRARY_NAME "libmicrohttpd.so.12"

static ps_status load_failure(ps_error *err) {
    return PS_FAIL(err, PS_ERR_IO, "the playground needs libmicrohttpd: %s", dlerror());
}

ps_status cli_microhttpd_load(cli_microhttpd *library, ps_error *err) {
    void *handle = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_NODELETE);
    if (!handle)
        return load_failure(err);
#define LOAD(name)                                                                                 \
    library->name = (__typeof__(library->name))dlsym(handle, "MHD_" #name);                        \
    if (!library->name)                                                                            \
        return load_failure(err);
    CLI_MICROHTTPD_FUNCTIONS(LOAD)
#undef LOAD
    return PS_OK;
}
