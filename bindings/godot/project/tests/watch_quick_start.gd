extends SceneTree
## Plays the quick start with an arrow held down, until both players have seen each other move.


func _initialize():
	Engine.max_fps = 60
	var main = load("res://main.tscn").instantiate()
	root.add_child(main)
	var net = main.get_node("Neighbourcast")
	var made = await main.get_node("NeighbourcastSpawner").spawned
	var start = made[0].position
	var own = main.get_node("Player")
	var own_start = own.position
	var arrow = "ui_right" if net.host else "ui_down"
	Input.action_press(arrow)
	# The other's node must go the other's way, and not obey our arrow.
	var goal = start + (Vector2.DOWN if net.host else Vector2.RIGHT) * 100
	while made[0].position.x < goal.x - 1 or made[0].position.y < goal.y - 1:
		if own.position.distance_to(own_start) > 600:
			Input.action_release(arrow)
		await process_frame
	var drift = (made[0].position - own_start)[0 if net.host else 1]
	print("Saw the other player move to ", made[0].position)
	net.set_state("seen")
	while not net.get_peers().is_empty() and made[1].get_data().is_empty():
		await process_frame
	quit(int(absf(drift) > 5))
