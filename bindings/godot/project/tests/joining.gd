extends "suite.gd"


func failure(settings):
	return (await next(record(connection(settings).join_failed)))[0]


func test_frames_go_on_while_a_tracker_is_silent_and_then_joining_fails():
	var silent = PacketPeerUDP.new()
	silent.bind(0, "127.0.0.1")
	var tracker = "127.0.0.1:%d" % silent.get_local_port()
	var net = connection({"tracker": tracker, "join_timeout": 2.0, "auto_join": false})
	var failures = record(net.join_failed)
	same(net.join(), OK)
	await until(func(): return silent.get_available_packet_count() > 0)
	same(failures, [])
	same("unreachable" in (await next(failures))[0], true)
	same(net.is_joined(), false)


func test_each_bad_setting_is_named():
	var cases = {
		'tracker "nonsense"': {"tracker": "nonsense"},
		"sight must be": {"host": true, "sight": -1.0},
		"listen must be": {"host": true, "listen": "here"},
		"join_timeout must be": {"host": true, "join_timeout": NAN},
		"budget must be": {"host": true, "budget": -1},
		"the limit is 64": {"host": true, "player_name": "x".repeat(65)},
	}
	for part in cases:
		same(part in await failure(cases[part]), true)


func test_a_failure_that_nobody_handles_is_printed():
	connection({"tracker": "nonsense"})
	await until(func(): return not errors.is_empty())
	printed("nonsense")


func test_a_secret_keeps_strangers_out_and_a_port_is_hosted_once():
	var ada = await joined({"host": true, "secret": "a long shared secret"})
	var tracker = ada.get_hosted_tracker()
	same("wrong secret" in await failure({"tracker": tracker}), true)
	await joined({"tracker": tracker, "secret": "a long shared secret"})
	var address = tracker.get_slice("@", 1)
	same("cannot host" in await failure({"host": true, "host_listen": address}), true)


func test_a_host_can_leave_from_a_handler_and_host_again_at_once_with_its_id():
	var ada = await joined({"host": true, "key_file": "user://ada.key"})
	var id = ada.get_id()
	var leavings = record(ada.left)
	ada.host_listen = ada.get_hosted_tracker().get_slice("@", 1)
	ada.listen = ada.get_local_address()
	var again = func(_peer):
		ada.leave()
		ada.join()
	ada.peer_entered.connect(again, CONNECT_ONE_SHOT)
	var joinings = record(ada.joined)
	connection({"tracker": ada.get_hosted_tracker()})
	await next(joinings)
	same([ada.get_id(), leavings.size()], [id, 1])
	same(FileAccess.file_exists("user://ada.key"), true)


func test_a_player_is_removed_when_its_key_joins_again():
	var ada = await joined({"host": true})
	var settings = {"tracker": ada.get_hosted_tracker(), "key_file": "user://bob.key"}
	var bob = await joined(settings)
	var removals = record(bob.removed)
	connection(settings)
	same((await next(removals))[0], "replaced")
	same(bob.is_joined(), false)


func test_a_freed_connection_quits_and_a_guest_outlives_the_tracker():
	var both = await pair()
	var leavings = record(both[1].peer_left)
	var losses = record(both[1].tracker_lost)
	both[0].queue_free()
	var leaving = await next(leavings)
	same([leaving[0].get_name(), leaving[1]], ["Ada", "quit"])
	await next(losses)
	same([both[1].is_joined(), both[1].has_tracker()], [true, false])


func test_height_counts_only_for_those_who_say_so():
	var ada = await joined({"host": true, "height_counts": true})
	var bob = connection({"tracker": ada.get_hosted_tracker()})
	bob.teleport(Vector3(0, 500, 0))
	await until(func(): return bob.get_peers().size() == 1)
	same(ada.get_peers().size(), 0)
	ada.sight = 600.0
	await until(func(): return ada.get_peers().size() == 1)
