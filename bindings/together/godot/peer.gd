extends SceneTree
## The Godot peer of `together.py`, which says what it must do and print.

var net = Neighbourcast.new()
var spawner = NeighbourcastSpawner.new()
var player = Node3D.new()


func _initialize():
	Engine.max_fps = 30
	net.tracker = OS.get_cmdline_user_args()[0]
	net.player_name = "godot"
	net.listen = "127.0.0.1:0"
	net.join_timeout = 60.0
	net.join_failed.connect(func(reason): print("failed ", reason))
	net.object_entered.connect(func(_object): print("item"))
	net.message_received.connect(listen)
	net.object_taken.connect(report)
	var body = Node3D.new()
	spawner.peer_scene = PackedScene.new()
	spawner.peer_scene.pack(body)
	body.free()
	player.position.z = 10.0
	player.add_child(NeighbourcastSynchronizer.new())
	for node in [net, spawner, player]:
		root.add_child(node)


func _process(_delta):
	player.position.x = 10.0 * sin(Time.get_ticks_msec() / 1000.0)
	for peer in net.get_peers():
		var body = spawner.get_node_of(peer)
		print("sees %s %f %f" % [peer.get_name(), body.position.x, body.position.z])


func listen(from, data, _details):
	var text = data.get_string_from_utf8()
	print("hears %s %s" % [net.get_peer(from).get_name(), text])
	if text == "speak":
		net.cast("héllo from godot")
	elif text == "grab":
		net.take(Neighbourcast.id_of_key("item"))


func report(_object_id, refusal, data):
	print("missed " + refusal if refusal else "took " + data.get_string_from_utf8())
