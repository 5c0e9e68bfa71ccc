extends Node3D
## A menu to host or join, a chat and a score. `-- --host` or `-- --join` skips the menu.

const Player: GDScript = preload("player.gd")
const CHAT_LINES: int = 6

var _coins: int = 0
var _lines: Array[String] = []

@onready var _net: Neighbourcast = $Neighbourcast
@onready var _player: Player = $Player
@onready var _menu: Control = %Menu
@onready var _name: LineEdit = %Name
@onready var _tracker: LineEdit = %Tracker
@onready var _chat: LineEdit = %Chat
@onready var _status: Label = %Status
@onready var _log: Label = %Log


func _ready() -> void:
	_name.text = "Player %d" % randi_range(1, 99)
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	if "--host" in arguments or "--join" in arguments:
		_start("--host" in arguments)


func _process(_delta: float) -> void:
	if _net.is_joined():
		var counts: Array[int] = [_coins, _net.get_peers().size()]
		_status.text = "Coins: %d    In sight: %d    Arrows walk, and Enter chats." % counts


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_text_submit") and _net.is_joined():
		_chat.grab_focus()


func _start(is_host: bool) -> void:
	_net.host = is_host
	_net.tracker = _tracker.text
	_net.player_name = _name.text
	_player.set_player_name(_name.text)
	_menu.hide()
	_status.text = "Joining..."
	_net.join()


func _say(line: String) -> void:
	_lines.append(line.left(120).replace("\n", " "))
	_lines = _lines.slice(-CHAT_LINES)
	_log.text = "\n".join(_lines)


func _on_joined() -> void:
	_chat.show()
	if _net.host:
		print("Others can join at ", _net.get_hosted_tracker())


func _on_failed(reason: String) -> void:
	_status.text = reason
	_chat.hide()
	_menu.show()


func _on_removed(_cause: String, reason: String) -> void:
	_on_failed(reason)


func _on_chat_submitted(text: String) -> void:
	if not text.is_empty() and _net.cast(text) >= 0:
		_say("%s: %s" % [_net.player_name, text])
	_chat.clear()
	_chat.release_focus()


func _on_message_received(from: String, data: PackedByteArray, _details: Dictionary) -> void:
	var peer: NeighbourcastSubject = _net.get_peer(from)
	if peer != null:
		_say("%s: %s" % [peer.get_name(), data.get_string_from_utf8()])


func _on_object_taken(_object_id: String, refusal: String, _data: PackedByteArray) -> void:
	if refusal.is_empty():
		_coins += 1
