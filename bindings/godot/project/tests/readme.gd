extends SceneTree
## Checks, in the quick start's project, that the README shows its scenes and all of its code.

const MAX_LINES = 20


func _initialize():
	var readme = FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0])
	var shown = ["```text\n%s\n%s```" % [outline("player.tscn"), outline("main.tscn")]]
	var lines = 0
	for file in DirAccess.get_files_at("res://"):
		if file.ends_with(".gd"):
			var code = FileAccess.get_file_as_string(file)
			shown.append("```gdscript\n%s```" % code)
			lines += code.count("\n")
	var missing = shown.filter(func(block): return not block in readme)
	for block in missing:
		printerr("The README lacks:\n", block)
	print("The quick start has %d lines of code" % lines)
	quit(int(not missing.is_empty() or lines == 0 or lines > MAX_LINES))


## Each node with its kind, and what is set in the inspector.
func outline(file):
	var state = load("res://" + file).get_state()
	var text = file + "\n"
	for node in state.get_node_count():
		var instance = state.get_node_instance(node)
		var notes = [instance.resource_path.get_file()] if instance else []
		if node == 0:
			notes.append(state.get_node_type(node))
		for property in state.get_node_property_count(node):
			var value = state.get_node_property_value(node, property)
			if value is Resource and "/addons/" in value.resource_path:
				continue
			value = value.resource_path.get_file() if value is Resource else value
			notes.append("%s = %s" % [state.get_node_property_name(node, property), value])
		var line = ("  " if node == 0 else "    ") + state.get_node_name(node)
		text += line.rpad(31) + ", ".join(notes) + "\n" if notes else line + "\n"
	return text
