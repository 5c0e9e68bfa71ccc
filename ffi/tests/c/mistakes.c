// Null pointers and bad values are errors that name their cause.

#include "check.h"

#define NULL_IS_REFUSED(call, name) FAILS(call, INVALID, "`" name "` is null")

static const NcVector here = {0, 0, 0};
static const NcArea area = {0, 0, 1};
static const NcId nobody = {{1}};

static void without_a_node(void) {
    NcEvent *event = (NcEvent *)&event;
    NcView *view = (NcView *)&view;
    NcStats *stats;
    NcId id;
    char text[NC_TEXT_SIZE];
    bool flag;
    NULL_IS_REFUSED(nc_node_next_event(NULL, 0, &event), "node");
    NULL_IS_REFUSED(nc_node_view(NULL, 0, &view), "node");
    CHECK(!event && !view && !nc_view_count(NULL) && !nc_view_get(NULL, 0));
    NcStatus all[] = {
        nc_node_has_joined(NULL, &flag), nc_node_has_tracker(NULL, &flag), nc_node_leave(NULL),
        nc_node_id(NULL, &id), nc_node_address(NULL, text, sizeof text),
        nc_node_stats(NULL, &stats), nc_node_move(NULL, here, NULL), nc_node_teleport(NULL, here),
        nc_node_set_sight(NULL, 1), nc_node_set_presence(NULL, 1), nc_node_set_state(NULL, "", 0),
        nc_node_send(NULL, nobody, "", 0, NULL), nc_node_cast(NULL, "", 0, true, 1, NULL),
        nc_node_publish_to_area(NULL, area, "", 0, NULL),
        nc_node_publish_to_group(NULL, "g", "", 0, NULL), nc_node_subscribe(NULL, area),
        nc_node_unsubscribe(NULL, area), nc_node_join_group(NULL, "g"),
        nc_node_leave_group(NULL, "g"), nc_config_set_name(NULL, ""), nc_config_discover(NULL),
        nc_filter_new(NULL), nc_filter_update(NULL, 0, NULL, NULL, 0),
        nc_filter_offset(NULL, here, NULL), nc_flight_new(0, NULL),
        nc_flight_advance(NULL, 0, NULL, NULL, NULL, NULL), nc_id_parse(NULL, &id),
        nc_id_format(nobody, NULL, 99),
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) CHECK(all[i] == NC_STATUS_INVALID);
    FAILS(nc_id_parse("xyz", &id), INVALID, "32 hexadecimal digits");
    FAILS(nc_id_format(nobody, text, 32), INVALID, "33 bytes");
    nc_node_free(NULL), nc_config_free(NULL), nc_event_free(NULL), nc_view_free(NULL);
    nc_stats_free(NULL), nc_filter_free(NULL), nc_flight_free(NULL);
}

static void joining(const char *tracker) {
    NcConfig *config;
    NcNode *node = (NcNode *)&node;
    NULL_IS_REFUSED(nc_config_new(NULL, &config), "tracker");
    NULL_IS_REFUSED(nc_node_join(NULL, &node), "config");
    CHECK(!config && !node);

    config = configured(tracker);
    NULL_IS_REFUSED(nc_node_join(config, NULL), "out");
    FAILS(nc_config_set_name(config, "\xff"), INVALID, "UTF-8");
    FAILS(nc_config_set_listen(config, "anywhere"), INVALID, "IP:PORT");
    FAILS(nc_config_set_key(config, "short", 5), INVALID, "32 bytes");
    FAILS(nc_config_set_step(config, NAN), INVALID, "interval");
    OK(nc_config_set_sight(config, -1));
    FAILS(nc_node_start(config, &node), INVALID, "sight");
    OK(nc_config_set_sight(config, 1));
    OK(nc_config_set_secret(config, "a guess", 7));
    OK(nc_config_set_join_timeout(config, INFINITY));
    FAILS(nc_node_join(config, &node), WRONG_SECRET, "secret");
    OK(nc_config_set_key_file(config, "missing/folder/key"));
    OK(nc_config_set_secret_file(config, "missing-secret"));
    FAILS(nc_node_join(config, &node), SYSTEM, "missing-secret");
    nc_config_free(config);

    char pinned[128];
    snprintf(pinned, sizeof pinned, "%032d%s", 7, strchr(tracker, '@'));
    config = configured(pinned);
    FAILS(nc_node_join(config, &node), WRONG_KEY, "key");
    nc_config_free(config);
}

static void with_a_node(const char *tracker) {
    NcConfig *config = configured(tracker);
    NcNode *node;
    NcEvent *event;
    NcView *view;
    static char data[1 << 16];
    OK(nc_node_join(config, &node));
    FAILS(nc_node_move(node, (NcVector){NAN, 0, 0}, NULL), INVALID, "finite");
    FAILS(nc_node_teleport(node, (NcVector){0, INFINITY, 0}), INVALID, "finite");
    FAILS(nc_node_set_sight(node, -1), INVALID, "sight");
    FAILS(nc_node_cast(node, "", 0, true, NAN, NULL), INVALID, "radius");
    FAILS(nc_node_subscribe(node, (NcArea){0, 0, -1}), INVALID, "area");
    FAILS(nc_node_cast_with(node, "", 0, (NcSendOptions){.max_age = -1}, 1, NULL), INVALID, "max_age");
    FAILS(nc_node_send_with(node, nobody, "", 0, (NcSendOptions){0}, NULL), UNKNOWN_PEER, "01000000");
    FAILS(nc_node_send(node, nobody, "", 0, NULL), UNKNOWN_PEER, "01000000");
    NULL_IS_REFUSED(nc_node_set_state(node, NULL, 1), "data");
    NULL_IS_REFUSED(nc_node_join_group(node, NULL), "group");
    NULL_IS_REFUSED(nc_node_next_event(node, 0, NULL), "out");
    FAILS(nc_node_set_state(node, data, (size_t)-1), INVALID, "length");
    OK(nc_node_set_state(node, data, nc_limits()->state));
    FAILS(nc_node_set_state(node, data, nc_limits()->state + 1), OVER_LIMIT, "limit");
    FAILS(nc_node_next_event(node, -1, &event), INVALID, "wait");
    FAILS(nc_node_view(node, NAN, &view), INVALID, "ahead");
    nc_node_free(node);
    nc_config_free(config);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && !*nc_last_error() && strchr(nc_version(), '.'));
    without_a_node();
    joining(argv[1]);
    with_a_node(argv[1]);
    return 0;
}
