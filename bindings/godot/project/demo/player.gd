extends Node3D
## The local player and, when the spawner makes it, each of the others.

const SPEED: float = 6.0

@onready var _sync: NeighbourcastSynchronizer = $Synchronizer
@onready var _label: Label3D = $Label
@onready var _body: MeshInstance3D = $Body


func _ready() -> void:
	if _sync.is_mine():
		position = Vector3(randf_range(-5.0, 5.0), 0.0, randf_range(1.0, 4.0))
	else:
		set_player_name(_sync.subject.get_name())


func _process(delta: float) -> void:
	if not _sync.is_mine() or get_viewport().gui_get_focus_owner() != null:
		return
	var input: Vector2 = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	var direction: Vector3 = Vector3(input.x, 0.0, input.y)
	if direction != Vector3.ZERO:
		position += direction * SPEED * delta
		quaternion = quaternion.slerp(Basis.looking_at(direction), minf(12.0 * delta, 1.0))


func set_player_name(player_name: String) -> void:
	_label.text = player_name
	var paint: StandardMaterial3D = StandardMaterial3D.new()
	paint.albedo_color = Color.from_hsv(player_name.md5_buffer()[0] / 256.0, 0.6, 0.9)
	_body.material_override = paint
