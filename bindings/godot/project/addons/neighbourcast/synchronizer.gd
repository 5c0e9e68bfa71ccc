class_name NeighbourcastSynchronizer
extends Node
## Makes its parent, a [Node2D] or a [Node3D], the player or a shared object.
##
## While [method is_mine], the parent's global position and rotation are sent in each frame.
## Otherwise the parent follows the owner's, interpolated. So one scene serves on every machine.
## Freeze a rigid body while it is not ours.

## The object has become ours, or has ceased to be.
signal ownership_changed(is_mine: bool)
## The object's data, or another player's state, has arrived or changed.
signal data_changed(data: PackedByteArray)
## A message has arrived for this object, which we own.
signal message_received(from: String, data: PackedByteArray)

enum Role {
	PLAYER,  ## The local player. A connection has one.
	OBJECT,  ## An object that is removed when nobody is near it.
	PERSISTENT_OBJECT,  ## An object that the tracker keeps while nobody is near it.
	TIED_OBJECT,  ## An object that stays with this player, and goes when this player does.
}

## The connection. If it is not set, the first in the tree is used.
@export var connection: Neighbourcast
## What the parent is. It is ignored in a scene that a [NeighbourcastSpawner] has made.
@export var role: Role = Role.PLAYER
## Whether the rotation is sent and followed, as well as the position.
@export var sync_rotation: bool = true

@export_group("Object")
## All who spawn one key get one object, so give each thing in a level a key of its own.
## A node with a key is hidden and disabled while its object is taken or out of sight.
## One without a key spawns a new object, and is freed when that goes.
@export var key: String = ""
## The data that the object starts with.
@export var initial_data: String = ""
## The seconds after which a persistent object with a key is back once taken. 0 is never.
@export_range(0.0, 3600.0, 0.1, "or_greater", "suffix:s") var respawn: float = 0.0
## Who may own, change, take or remove the object.
@export_enum("anyone", "creator", "referee") var access: String = "anyone"

## What the parent stands for. It is null for the local player, and for an object out of sight.
var subject: NeighbourcastSubject
## The id of the object, or of the other player.
var id: String = ""

var _is_from_spawner: bool = false
var _is_object_mine: bool = false
var _has_followed: bool = false
var _data: PackedByteArray = []
var _is_hidden: bool = false
var _shown_process_mode: ProcessMode = PROCESS_MODE_INHERIT

@onready var _own_interpolation: PhysicsInterpolationMode = get_parent().physics_interpolation_mode


func _ready() -> void:
	# The game moves the parent first.
	process_priority = 100
	process_mode = PROCESS_MODE_ALWAYS
	if connection == null:
		connection = get_tree().get_first_node_in_group(&"neighbourcast") as Neighbourcast
	if connection == null or not (get_parent() is Node2D or get_parent() is Node3D):
		push_error("%s needs a Node2D or Node3D parent, and a Neighbourcast node" % get_path())
		set_process(false)
		return
	if not _is_from_spawner and role == Role.PLAYER:
		connection.teleport(_get_place())
		return
	connection.view_updated.connect(_follow)
	connection.object_message_received.connect(_on_object_message_received)
	if _is_from_spawner:
		# The signals wait for the next frame, since the parent is not ready yet.
		_put_parent()
		return
	connection.joined.connect(_spawn)
	connection.object_spawned.connect(_on_object_spawned)
	connection.object_entered.connect(_on_object_entered)
	connection.object_left.connect(_on_object_left)
	if connection.is_joined():
		# Deferred, so that the game can place the parent after adding it.
		_spawn.call_deferred()


func _process(_delta: float) -> void:
	if not is_instance_valid(connection) or not is_mine():
		return
	if _is_object_mine:
		connection.update(id, _with_facing({"position": _get_place()}))
		return
	connection.move_to(_get_place())
	if sync_rotation and connection.is_joined():
		connection.set_facing(_get_facing())


func _exit_tree() -> void:
	var is_just_made: bool = not (id.is_empty() or _has_followed) and key.is_empty()
	# A change of scene frees only the scene's root in this way, and so removes no objects.
	var is_removed: bool = (
		(_is_object_mine or is_just_made) and get_parent().is_queued_for_deletion()
	)
	if is_removed and is_instance_valid(connection) and connection.is_joined():
		connection.despawn(id)


## Whether this machine moves the parent: it is the local player, or an object that we own.
func is_mine() -> bool:
	return _is_object_mine or (role == Role.PLAYER and not _is_from_spawner)


## Moves a parent that [method is_mine] in a way that others never see as a slide.
func teleport(to: Variant) -> Error:
	var error: int = (
		connection.teleport(to)
		if id.is_empty() and role == Role.PLAYER
		else connection.update(id, {"teleport": to})
	)
	if error == OK:
		get_parent().set(&"global_position", to)
	return error as Error


## Has the parent stand for a subject in sight. A spawner calls it before the node is ready.
func attach(to_connection: Neighbourcast, to_subject: NeighbourcastSubject) -> void:
	connection = to_connection
	subject = to_subject
	id = subject.get_id()
	_is_from_spawner = true


## Undoes [method attach], so that freeing the parent does not remove the object.
func detach() -> void:
	subject = null
	_is_object_mine = false


## The group of the synchronisers that the game itself has placed for an object.
static func group_of(of_connection: Neighbourcast, object_id: String) -> String:
	return "_neighbourcast_%d_%s" % [of_connection.get_instance_id(), object_id]


func _spawn() -> void:
	if not is_inside_tree() or not connection.is_joined():
		return
	var fields: Dictionary = {
		"data": initial_data,
		"persistent": role == Role.PERSISTENT_OBJECT,
		"tied": role == Role.TIED_OBJECT,
		"access": access,
	}
	if not key.is_empty():
		fields["key"] = key
	if respawn > 0.0:
		fields["respawn"] = respawn
	id = connection.spawn(_get_place(), _with_facing(fields))
	if id.is_empty():
		return
	add_to_group(group_of(connection, id))
	subject = connection.get_object(id)
	if not key.is_empty():
		_set_hidden(subject == null)


func _on_object_spawned(object_id: String, refusal: String) -> void:
	# A key that has been taken is gone, and its node stays hidden.
	if object_id == id and refusal not in ["", "gone"]:
		push_warning("%s was not spawned: %s" % [get_parent().name, refusal])


func _on_object_entered(object: NeighbourcastSubject) -> void:
	if object.get_id() == id:
		subject = object
		_set_hidden(false)


func _on_object_left(object: NeighbourcastSubject, _reason: String) -> void:
	if object != subject:
		return
	subject = null
	_set_object_mine(false)
	if key.is_empty():
		remove_from_group(group_of(connection, id))
		get_parent().queue_free()
	else:
		_set_hidden(true)


func _on_object_message_received(object_id: String, from: String, data: PackedByteArray) -> void:
	if object_id == id:
		message_received.emit(from, data)


func _follow() -> void:
	if subject == null or not is_inside_tree() or get_parent().is_queued_for_deletion():
		return
	var is_now_mine: bool = subject.is_mine()
	var data: PackedByteArray = subject.get_data()
	# A new owner carries on from the object's present place, unless the game has just made it.
	var is_newly_made: bool = key.is_empty() and not _has_followed
	if not is_now_mine or not (_is_object_mine or is_newly_made):
		_put_parent()
	_set_object_mine(is_now_mine)
	if data != _data:
		_data = data
		data_changed.emit(data)


func _put_parent() -> void:
	_has_followed = true
	# The place is interpolated already, and for this very frame.
	get_parent().physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	var flat: Node2D = get_parent() as Node2D
	var solid: Node3D = get_parent() as Node3D
	if flat != null:
		flat.global_position = subject.get_position_2d()
		if sync_rotation:
			flat.global_rotation = subject.get_facing_2d()
	else:
		solid.global_position = subject.get_position()
		if sync_rotation:
			var size: Basis = Basis.from_scale(solid.global_basis.get_scale())
			solid.global_basis = Basis(subject.get_facing().normalized()) * size


func _set_object_mine(is_now_mine: bool) -> void:
	if is_now_mine != _is_object_mine:
		_is_object_mine = is_now_mine
		if is_now_mine:
			get_parent().physics_interpolation_mode = _own_interpolation
		ownership_changed.emit(is_now_mine)


func _set_hidden(is_hidden: bool) -> void:
	if is_hidden == _is_hidden:
		return
	_is_hidden = is_hidden
	var parent: Node = get_parent()
	if is_hidden:
		_shown_process_mode = parent.process_mode
	parent.process_mode = PROCESS_MODE_DISABLED if is_hidden else _shown_process_mode
	parent.set(&"visible", not is_hidden)


func _get_place() -> Variant:
	return get_parent().get(&"global_position")


func _get_facing() -> Variant:
	var solid: Node3D = get_parent() as Node3D
	if solid != null:
		return solid.global_basis.get_rotation_quaternion()
	return get_parent().get(&"global_rotation")


func _with_facing(fields: Dictionary) -> Dictionary:
	if sync_rotation:
		fields["facing"] = _get_facing()
	return fields
