extends Area3D
## Its owner spins it, and whoever walks into it asks to take it.

@onready var _sync: NeighbourcastSynchronizer = $Synchronizer


func _process(delta: float) -> void:
	if _sync.is_mine():
		rotate_y(2.0 * delta)


func _on_area_entered(player: Area3D) -> void:
	var toucher: NeighbourcastSynchronizer = player.get_node("Synchronizer")
	if toucher.is_mine() and _sync.subject != null:
		_sync.connection.take(_sync.id)
