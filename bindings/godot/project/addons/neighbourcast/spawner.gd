class_name NeighbourcastSpawner
extends Node
## Makes a scene for each peer and object that comes into sight, and frees it when that leaves.
##
## The scenes become children of the spawner's parent. One whose root has no
## [NeighbourcastSynchronizer] as a child is given one. An object that the game has placed
## itself, with a synchroniser, gets no second node.

## A scene has been made, added and put in its place.
signal spawned(node: Node, subject: NeighbourcastSubject)
## A scene is about to be freed.
signal despawned(node: Node, subject: NeighbourcastSubject)

## The connection. If it is not set, the first in the tree is used.
@export var connection: Neighbourcast
## The scene for another player, with a [Node2D] or a [Node3D] as its root.
@export var peer_scene: PackedScene
## The scene for an object.
@export var object_scene: PackedScene

## If it is set, it is given each [NeighbourcastSubject] and returns a [PackedScene], or null.
var choose_scene: Callable

var _nodes: Dictionary[NeighbourcastSubject, Node] = {}
var _waiting: Dictionary[NeighbourcastSubject, bool] = {}


func _ready() -> void:
	if connection == null:
		connection = get_tree().get_first_node_in_group(&"neighbourcast") as Neighbourcast
	if connection == null:
		push_error("%s needs a Neighbourcast node" % get_path())
		return
	connection.peer_entered.connect(_on_entered)
	connection.object_entered.connect(_on_entered)
	connection.peer_left.connect(_on_left)
	connection.object_left.connect(_on_left)
	connection.object_spawned.connect(_on_object_spawned)
	connection.view_updated.connect(_on_view_updated)
	for subject: NeighbourcastSubject in connection.get_peers() + connection.get_objects():
		_on_entered(subject)


## The node that was made for a subject, or null.
func get_node_of(subject: NeighbourcastSubject) -> Node:
	var is_there: bool = _nodes.has(subject) and is_instance_valid(_nodes[subject])
	return _nodes[subject] if is_there else null


func _on_entered(subject: NeighbourcastSubject) -> void:
	_waiting[subject] = true


func _on_left(subject: NeighbourcastSubject, _reason: String) -> void:
	var node: Node = get_node_of(subject)
	_waiting.erase(subject)
	_nodes.erase(subject)
	if node != null:
		despawned.emit(node, subject)
		_find_synchronizer(node).detach()
		node.queue_free()


# A level may load after one of its objects has come into sight.
func _on_object_spawned(object_id: String, _refusal: String) -> void:
	var object: NeighbourcastSubject = connection.get_object(object_id)
	if object != null and _is_placed(object):
		_on_left(object, "")


func _is_placed(subject: NeighbourcastSubject) -> bool:
	var group: String = NeighbourcastSynchronizer.group_of(connection, subject.get_id())
	return is_inside_tree() and get_tree().get_node_count_in_group(group) > 0


func _on_view_updated() -> void:
	if not is_inside_tree():
		return
	for subject: NeighbourcastSubject in _waiting.keys():
		# A handler of `spawned` may have left the world.
		if _waiting.erase(subject):
			_spawn(subject)


func _spawn(subject: NeighbourcastSubject) -> void:
	if _is_placed(subject):
		return
	var scene: PackedScene = object_scene if subject.is_object() else peer_scene
	if choose_scene.is_valid():
		scene = choose_scene.call(subject)
	if scene == null:
		return
	var node: Node = scene.instantiate()
	_find_synchronizer(node).attach(connection, subject)
	_nodes[subject] = node
	get_parent().add_child(node)
	spawned.emit(node, subject)


func _find_synchronizer(node: Node) -> NeighbourcastSynchronizer:
	for child: Node in node.get_children():
		if child is NeighbourcastSynchronizer:
			return child
	var added: NeighbourcastSynchronizer = NeighbourcastSynchronizer.new()
	node.add_child(added)
	return added
