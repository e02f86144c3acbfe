//! Headless Chromium, driven over the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::*;

/// The protocol is spoken on descriptors 3 and 4. No name resolves, so nothing but the page can be reached.
const LAUNCH: &str = r#"exec "${CHROMIUM:-chromium}" --headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage \
    --host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" --remote-debugging-pipe "$@" 3<&0 4>&1 >/dev/null"#;

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    tab: Option<Value>,
    calls: u64,
}

impl Browser {
    pub fn open(world: &World, url: &str) -> Self {
        let mut command = world.command("sh");
        command.args(["-c", LAUNCH, "sh"]).arg(format!("--user-data-dir={}", world.root.join("browser").display()));
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.envs(std::env::var_os("CHROMIUM").map(|path| ("CHROMIUM", path)));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self { child, replies, tab: None, calls: 0 };
        let target = browser.call("Target.createTarget", json!({"url": url}))["targetId"].take();
        let attach = json!({"targetId": target, "flatten": true});
        browser.tab = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": parameters});
        self.tab.iter().for_each(|tab| message["sessionId"] = tab.clone());
        _ = self.child.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes());
        loop {
            let mut reply = Vec::new();
            self.replies.read_until(0, &mut reply).unwrap();
            assert_eq!(reply.pop(), Some(0), "Chromium has ended; put `chromium` on PATH or name it in $CHROMIUM");
            let mut reply: Value = serde_json::from_slice(&reply).unwrap();
            if reply["id"] == self.calls {
                return reply["result"].take();
            }
        }
    }

    /// Null if it throws.
    pub fn evaluate(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true}))["result"]["value"].take()
    }

    #[track_caller]
    pub fn until(&mut self, script: &str) -> &mut Self {
        let started = Instant::now();
        while self.evaluate(script) != true {
            assert!(
                started.elapsed() < PATIENCE / 2,
                "waited for {script} on {}",
                self.evaluate("document.body.innerText")
            );
            thread::sleep(Duration::from_millis(50));
        }
        self
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        self.until(&format!("document.body.innerText.includes({})", json!(text)))
    }

    /// Clicks the first control that is in sight and ready, and whose name holds this text.
    #[track_caller]
    pub fn click(&mut self, name: &str) -> &mut Self {
        self.until(&format!(
            "[...(document.querySelector('dialog[open]') ?? document).querySelectorAll('a, button, summary')]
                .find(node => node.checkVisibility() && node.ariaDisabled != 'true'
                    && (node.ariaLabel ?? node.innerText).includes({})).click() ?? true",
            json!(name)
        ))
    }

    /// Waits until the page no longer shows this text.
    #[track_caller]
    pub fn expect_no(&mut self, text: &str) -> &mut Self {
        self.until(&format!("!document.body.innerText.includes({})", json!(text)))
    }

    /// The text of each element that fits.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let script = format!("[...document.querySelectorAll({})].map(node => node.innerText)", json!(selector));
        serde_json::from_value(self.evaluate(&script)).unwrap()
    }

    #[track_caller]
    pub fn expect_texts(&mut self, selector: &str, texts: &[&str]) -> &mut Self {
        let found = format!("[...document.querySelectorAll({})].map(node => node.innerText)", json!(selector));
        self.until(&format!("JSON.stringify({found}) == JSON.stringify({})", json!(texts)))
    }

    /// Replaces a field's text from the keyboard.
    #[track_caller]
    pub fn type_in(&mut self, selector: &str, text: &str) -> &mut Self {
        self.until(&format!(
            "(field = document.querySelector({}), field.focus(), field.select(), true)",
            json!(selector)
        ));
        match text {
            "" => self.evaluate("document.execCommand('delete')"),
            _ => self.call("Input.insertText", json!({"text": text})),
        };
        self.expect_value(selector, text)
    }

    #[track_caller]
    pub fn expect_value(&mut self, selector: &str, value: &str) -> &mut Self {
        self.until(&format!("document.querySelector({}).value == {}", json!(selector), json!(value)))
    }

    /// Loads another document, or this one again.
    pub fn visit(&mut self, url: &str) -> &mut Self {
        self.call("Page.navigate", json!({"url": "about:blank"}));
        self.until("location.href == 'about:blank'").call("Page.navigate", json!({"url": url}));
        self
    }

    pub fn choose(&mut self, session: &str) -> &mut Self {
        self.until(&format!("(document.querySelector('aside a[href=\"#tasks/{session}\"]').click(), true)"))
    }

    pub fn on_a_phone(&mut self) -> &mut Self {
        let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", phone);
        self
    }

    #[track_caller]
    pub fn fill(&mut self, selector: &str, value: &str) -> &mut Self {
        self.until(&format!("(document.querySelector({}).value = {}, true)", json!(selector), json!(value)))
    }
}

impl Drop for Browser {
    /// It closes in order when its pipe does.
    fn drop(&mut self) {
        self.child.stdin = None;
        _ = self.child.wait();
    }
}
