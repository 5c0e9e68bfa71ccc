// Joins a world, greets the first player in sight, and leaves once it has been greeted too.
//
//     cargo build --release -p neighbourcast-ffi
//     cc ffi/examples/hello.c -I ffi/include target/release/libneighbourcast_ffi.a -lm -o hello
//     ./hello 127.0.0.1:4000 Ada

#include <stdio.h>
#include <stdlib.h>

#include "neighbourcast.h"

static void check(NcStatus status) {
    if (status != NC_STATUS_OK) {
        fprintf(stderr, "error: %s\n", nc_last_error());
        exit(1);
    }
}

// Other players' text may hold control characters, which must not reach the terminal.
static void print_line(const char *label, const char *text) {
    fputs(label, stdout);
    for (; *text; text++) putchar(*text >= ' ' && *text <= '~' ? *text : '?');
    putchar('\n');
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s [KEY@]HOST:PORT NAME\n", argv[0]);
        return 2;
    }
    NcConfig *config;
    NcNode *node;
    check(nc_config_new(argv[1], &config));
    check(nc_config_set_name(config, argv[2]));
    check(nc_node_join(config, &node));
    nc_config_free(config);
    check(nc_node_move(node, (NcVector){10, 20, 0}, NULL));

    bool sent = false, received = false;
    while (!sent || !received) {
        NcEvent *event;
        check(nc_node_next_event(node, 60, &event));
        if (!event) {
            puts("nobody came");
            break;
        }
        if (event->kind == NC_EVENT_KIND_ENTERED) {
            print_line("met ", event->neighbour->name);
            check(nc_node_send(node, event->peer, "hello", 5, NULL));
            sent = true;
        } else if (event->kind == NC_EVENT_KIND_MESSAGE) {
            print_line("heard ", (const char *)event->data);
            received = true;
        }
        nc_event_free(event);
    }
    nc_node_free(node);
    return 0;
}
