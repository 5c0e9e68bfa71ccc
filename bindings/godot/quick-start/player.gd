extends Sprite2D

@onready var sync: NeighbourcastSynchronizer = $NeighbourcastSynchronizer


func _process(delta: float) -> void:
	if sync.is_mine():
		position += Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") * 300 * delta
