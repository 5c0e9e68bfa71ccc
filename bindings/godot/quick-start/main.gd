extends Node2D

@onready var net: Neighbourcast = $Neighbourcast


func _ready() -> void:
	net.host = "--host" in OS.get_cmdline_user_args()
