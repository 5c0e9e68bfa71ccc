//! The Windows programs under Wine, beside Linux ones. Wine turns SIGINT into Ctrl-C.

use std::{env, fs, path::Path, process::Command};

use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

/// A program that `.ci/check-windows` has built, with arguments that hold no blanks.
fn windows(program: &str, line: &str) -> Command {
    let folder = env::var_os("NEIGHBOURCAST_WINDOWS").expect("run .ci/check-windows");
    let mut command = Command::new("wine");
    command.arg(Path::new(&folder).join(program)).args(line.split_whitespace());
    command
}

fn windows_node(tracker: &Tracker) -> Command {
    let line = format!("node --stdio --listen 127.0.0.1:0 --tracker {}", tracker.pinned());
    windows("neighbourcast.exe", &line)
}

fn windows_tracker() -> Command {
    windows("neighbourcast.exe", "tracker --json --listen 127.0.0.1:0")
}

#[test]
#[ignore = "needs Wine; .ci/check-windows runs it"]
fn windows_and_linux_play_together_and_ctrl_c_is_a_clean_leave() {
    let mut tracker = Tracker::spawn(windows_tracker());
    let mut nodes = [Node::join(&tracker, (0.0, 0.0), &[]), Node::spawn(windows_node(&tracker))];
    nodes[1].teleport((30.0, 40.0));
    settle(&mut nodes, PATIENCE);
    let [mut on_linux, mut on_windows] = nodes;
    on_linux.send(json!({"cmd": "send", "to": on_windows.id, "data": "grüß dich"}));
    assert_eq!(on_windows.expect("message")["data"], "grüß dich");

    on_windows.process.signal("INT");
    assert_eq!(on_linux.expect("left")["reason"], "quit");
    on_windows.process.wait().assert(0, "");
    tracker.process.signal("INT");
    tracker.process.wait().assert(0, "");
}

#[test]
#[ignore = "needs Wine; .ci/check-windows runs it"]
fn keys_and_data_are_kept_at_windows_paths() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("Zoë's files")).unwrap();
    // Wine's drive Z is the Linux root.
    let files = format!(r"Z:{}\Zoë's files", folder.path().to_str().unwrap().replace('/', r"\"));
    let start = || {
        let (mut tracker, key) = (windows_tracker(), format!(r"{files}\tracker.key"));
        tracker.args(["--key-file", &key, "--data", &format!(r"{files}\data")]);
        let tracker = Tracker::spawn(tracker);
        let mut node = windows_node(&tracker);
        node.args(["--key-file", r".\Zoë's files\node.key"]).current_dir(&folder);
        (Node::spawn(node), tracker)
    };
    let (mut node, mut tracker) = start();
    node.send(json!({"cmd": "spawn", "x": 1, "y": 0, "data": "door", "persistent": true}));
    node.expect("spawned");
    for process in [&mut node.process, &mut tracker.process] {
        process.signal("INT");
        process.wait().assert(0, "");
    }

    let (mut same_node, same_tracker) = start();
    assert_eq!((&same_node.id, &same_tracker.key), (&node.id, &tracker.key));
    assert_eq!(same_node.expect("object_entered")["data"], "door");
    let key = fs::read_to_string(folder.path().join("Zoë's files/node.key")).unwrap();
    assert!(key.contains(&node.id));
}

#[test]
#[ignore = "needs Wine; .ci/check-windows runs it"]
fn ctrl_c_stops_a_study_and_keeps_its_runs() {
    let folder = TempDir::new().unwrap();
    let line = "compare --peers 12 --duration 3 --seeds 1000 --jobs 1 --csv runs.csv";
    let mut command = windows("neighbourcast.exe", line);
    command.current_dir(&folder);
    let mut study = Process::spawn(command);
    study.wait_for_log("2 of 4000 runs done");
    study.signal("INT");
    study.wait().assert(130, "the same command resumes");
    assert!(fs::read_to_string(folder.path().join("runs.csv")).unwrap().lines().count() >= 3);
}

#[test]
#[ignore = "needs Wine; .ci/check-windows runs it"]
fn c_programs_run_on_the_dll_and_on_the_static_library() {
    let folder = TempDir::new().unwrap();
    let secret = folder.path().join("secret");
    fs::write(&secret, "open sesame").unwrap();
    for program in ["play.exe", "mistakes.exe"] {
        let tracker = Tracker::start(&["--secret-file", secret.to_str().unwrap()]);
        let mut command = windows(program, &tracker.pinned());
        command.current_dir(&folder);
        Process::spawn(command).wait().assert(0, "");
    }

    let tracker = Tracker::start(&[]);
    let hello =
        |name| Process::spawn(windows("hello.exe", &format!("{} {name}", tracker.pinned())));
    for (mut program, met) in [(hello("Ada"), "met Bob"), (hello("Bob"), "met Ada")] {
        let exit = program.wait();
        assert!(exit.stdout.contains(met) && exit.stdout.contains("heard hello"), "{exit:?}");
    }
}
