extends "suite.gd"


func test_of_two_who_take_an_object_one_wins():
	var both = await pair()
	var id = both[0].spawn(Vector2(3, 4), {"data": "gold", "key": "chest"})
	same(id, Neighbourcast.id_of_key("chest"))
	await until(func(): return both[0].get_object(id) and both[1].get_object(id))
	same(both[1].get_object(id).get_position(), Vector3(3, 0, 4))
	var answers = [record(both[0].object_taken), record(both[1].object_taken)]
	both[0].take(id)
	both[1].take(id)
	var outcomes = [(await next(answers[0])).slice(1), (await next(answers[1])).slice(1)]
	same(outcomes.count(["", "gold".to_utf8_buffer()]), 1)
	same(outcomes.count(["gone", PackedByteArray()]), 1)


func test_a_lock_refuses_a_claim_and_a_release_hands_over():
	var both = await pair()
	var id = both[0].spawn(Vector3.ONE, {"locked": true})
	var claims = record(both[1].object_claimed)
	await until(func(): return both[1].get_object(id))
	var object = both[1].get_object(id)
	same([object.get_owner(), object.is_locked()], [both[0].get_id(), true])
	both[1].claim(id)
	same(await next(claims), [id, "locked"])
	var releases = record(both[0].object_released)
	both[0].update(id, {"locked": false})
	both[0].release(id)
	same(await next(releases), [id, ""])
	await until(object.is_mine)


func test_a_host_keeps_persistent_objects_between_games():
	var ada = await joined({"host": true, "host_data": "user://world"})
	var answers = record(ada.object_spawned)
	var id = ada.spawn(Vector2(1, 2), {"persistent": true, "data": "door"})
	same(await next(answers), [id, ""])
	ada.leave()
	ada.join()
	await until(func(): return ada.get_object(id))
	same(ada.get_object(id).get_data().get_string_from_utf8(), "door")
