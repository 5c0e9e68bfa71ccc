// Assertions that say where and why they failed.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "neighbourcast.h"

#define CHECK(condition)                                                                      \
    do {                                                                                      \
        if (!(condition)) {                                                                   \
            fprintf(stderr, "line %d: %s; last error: %s\n", __LINE__, #condition,            \
                    nc_last_error());                                                         \
            exit(1);                                                                          \
        }                                                                                     \
    } while (0)
#define OK(call) CHECK((call) == NC_STATUS_OK)
#define FAILS(call, status, words) \
    CHECK((call) == NC_STATUS_##status && strstr(nc_last_error(), words))

// A configuration for the test's tracker, which has a secret.
static NcConfig *configured(const char *tracker) {
    NcConfig *config;
    OK(nc_config_new(tracker, &config));
    OK(nc_config_set_listen(config, "127.0.0.1:0"));
    OK(nc_config_set_secret(config, "open sesame", 11));
    OK(nc_config_set_join_timeout(config, 30));
    return config;
}
