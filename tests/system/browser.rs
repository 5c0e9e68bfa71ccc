//! Headless Chromium, driven through the DevTools protocol on a pipe.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::needs;

const PATIENCE: Duration = Duration::from_secs(60);

/// Chromium speaks on descriptors 3 and 4, and refuses to start its sandbox as root.
const LAUNCHER: &str = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// One tab of 1280 × 800 pixels, which can reach no host but 127.0.0.1.
pub struct Browser {
    process: Child,
    commands: ChildStdin,
    answers: Receiver<Value>,
    session: Option<Value>,
    serial: u64,
    /// Every URL that the page has asked for.
    pub requests: Vec<String>,
    /// Every uncaught exception, logged error and dialog so far.
    pub problems: Vec<String>,
    _profile: TempDir,
}

impl Browser {
    /// Loads a page, or skips the test if there is no Chromium.
    pub fn open(url: &str) -> Option<Self> {
        let chromium = needs::program(&["chromium", "chromium-browser", "google-chrome"])?;
        let profile = TempDir::new().unwrap();
        let mut process = Command::new("sh")
            .args(["-c", LAUNCHER, "sh"])
            .arg(chromium)
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, answers) = channel();
        let messages = BufReader::new(process.stdout.take().unwrap()).split(0);
        let mut messages = messages.map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok());
        thread::spawn(move || messages.try_for_each(|message| sender.send(message)));
        let mut browser = Self {
            commands: process.stdin.take().unwrap(),
            process,
            answers,
            session: None,
            serial: 0,
            requests: Vec::new(),
            problems: Vec::new(),
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280, 800);
        let loaded = browser.call("Page.navigate", json!({"url": url}));
        assert!(loaded.get("errorText").is_none(), "{url}: {loaded}");
        browser.wait_for("location.href !== 'about:blank' && document.readyState === 'complete'");
        Some(browser)
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let screen =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// The value of a JavaScript expression, awaited if it is a promise.
    pub fn eval(&mut self, expression: &str) -> Value {
        let request =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", request);
        assert!(answer.get("exceptionDetails").is_none(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// Waits until a JavaScript expression is truthy.
    pub fn wait_for(&mut self, condition: &str) {
        const PAUSE: Duration = Duration::from_millis(100);
        for _ in 0..PATIENCE.as_millis() / PAUSE.as_millis() {
            if self.eval(&format!("Boolean({condition})")) == true {
                return;
            }
            thread::sleep(PAUSE);
        }
        let text = self.eval("document.body.innerText");
        panic!("never true: {condition}\nproblems: {:?}\npage: {text}", self.problems);
    }

    /// Calls any method of the DevTools protocol on the tab.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let mut message = self.answers.recv_timeout(PATIENCE).expect("Chromium answers");
            if message["id"] == id {
                assert!(message.get("error").is_none(), "{method}: {message}");
                return message["result"].take();
            }
            self.note(&message);
        }
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.serial += 1;
        let mut command = json!({"id": self.serial, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        self.commands.write_all(format!("{command}\0").as_bytes()).expect("Chromium is running");
        self.serial
    }

    fn note(&mut self, event: &Value) {
        let params = &event["params"];
        let is_error = params["entry"]["level"] == "error" || params["type"] == "error";
        match event["method"].as_str().unwrap_or_default() {
            "Network.requestWillBeSent" => {
                self.requests.extend(params["request"]["url"].as_str().map(String::from));
            }
            "Page.javascriptDialogOpening" => {
                self.problems.push(format!("a dialog: {params}"));
                self.send("Page.handleJavaScriptDialog", json!({"accept": false}));
            }
            "Runtime.exceptionThrown" => self.problems.push(params.to_string()),
            "Log.entryAdded" | "Runtime.consoleAPICalled" if is_error => {
                self.problems.push(params.to_string());
            }
            _ => {}
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // An orderly close ends its helper processes before the profile is deleted.
        let _ = self.commands.write_all(b"{\"id\":0,\"method\":\"Browser.close\"}\0");
        while self.answers.recv_timeout(Duration::from_secs(5)).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
