//! Fetching and SSH, against servers on loopback that each test starts.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::*;

/// A web server that answers each path with a status line and headers, and a body.
struct Site {
    address: String,
    visits: Arc<Mutex<Vec<String>>>,
}

impl Site {
    fn start(page: impl Fn(&str) -> (String, Vec<u8>) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { address: listener.local_addr().unwrap().to_string(), visits: Arc::default() };
        let visits = site.visits.clone();
        thread::spawn(move || {
            for mut visitor in listener.incoming().flatten() {
                let lines = BufReader::new(&visitor).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let (status, body) = page(head[0].split(' ').nth(1).unwrap());
                visits.lock().unwrap().push(head.join("\n"));
                _ = visitor
                    .write_all(&[format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n").as_bytes(), &body].concat());
            }
        });
        site
    }

    fn url(&self, path: &str) -> Value {
        json!({"url": format!("http://{}{path}", self.address)})
    }
}

fn redirect(to: &str) -> (String, Vec<u8>) {
    (format!("302 Found\r\nlocation: {to}"), Vec::new())
}

fn typed(kind: &str, body: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (format!("200 OK\r\ncontent-type: {kind}"), body.into())
}

#[test]
fn pages_are_fetched_raw_or_readable_and_within_bounds() {
    let site = Site::start(|path| match path {
        "/page" => typed("text/html; charset=ISO-8859-1; level=1", b"<script>hidden()</script><p>caf\xe9</p>"),
        "/paper" => typed("application/pdf", fixture("harvest.pdf")),
        "/moved" => redirect("/page"),
        "/loop" => redirect("/loop"),
        "/large" => typed("text/plain", "line\n".repeat(1_000_000)),
        _ => ("404 Not Found".into(), b"no such page".into()),
    });
    let [_, readable, ..] = expect(
        &World::new(),
        &["--allow-host", &site.address],
        [
            ("fetch_url", site.url("/moved"), "<p>café</p>"),
            ("fetch_readable_url", site.url("/page"), "café"),
            ("fetch_readable_url", site.url("/paper"), "Pears come later."),
            ("fetch_url", site.url("/missing"), "404 Not Found"),
            ("fetch_url", site.url("/loop"), "gave up after 5 redirects"),
            ("fetch_url", site.url("/large"), "truncated at the limit of 4194304 bytes"),
            ("fetch_url", json!({"url": "file:notes.txt"}), "is not an http or https URL"),
        ],
    );
    assert_lacks(readable, "hidden");
}

#[test]
fn a_host_and_each_redirect_need_their_own_grant() {
    let other = Site::start(|_| typed("text/plain", "the other site"));
    let target = format!("http://{}/", other.address);
    let site = Site::start(move |_| redirect(&target));
    let world = World::new();
    let lacks = |site: &Site| format!("needs --allow-host {}", site.address);
    expect(&world, &["--allow-write", "--allow-command"], [("fetch_url", site.url("/"), &lacks(&site))]);
    expect(&world, &["--allow-host", &site.address], [("fetch_url", site.url("/"), &lacks(&other))]);
    assert_eq!([&site, &other].map(|site| site.visits.lock().unwrap().len()), [1, 0]);
    expect(&world, &["--allow-host", "127.0.0.1"], [("fetch_url", site.url("/"), "the other site")]);

    let by_name = other.address.replace("127.0.0.1", "localhost");
    let url = json!({"url": format!("http://{by_name}/")});
    expect(&world, &["--allow-host", &by_name], [("fetch_url", url, "the other site")]);
}

#[test]
fn a_grant_that_is_no_host_is_a_usage_error() {
    World::new().pursue(&["--allow-host", "http://localhost/a"]).assert_code(exit::USAGE).assert_says("HOST:PORT");
}

#[test]
#[ignore = "needs OpenSSH's server; .ci/run installs it and runs this"]
fn a_command_runs_on_a_real_sshd_whose_key_is_known() {
    let world = World::new();
    let (keys, port) =
        (world.home.join(".ssh"), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    let folder = keys.display();
    let server = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n\
         PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
    );
    let client = format!(
        "Host build\nHostName 127.0.0.1\nPort {port}\nHost *\nIdentityFile {folder}/client\nIdentitiesOnly yes\n\
         UserKnownHostsFile {folder}/known\n"
    );
    world.given(keys.join("sshd_config"), server).given(keys.join("config"), client);
    world.sh("cd ~/.ssh && for key in host client; do ssh-keygen -q -t ed25519 -N '' -f $key; done").assert_ok();
    let mut sshd = world.command("/usr/sbin/sshd");
    sshd.args(["-D", "-e", "-f"]).arg(keys.join("sshd_config"));
    let mut sshd = world.start(sshd);
    wait_until("sshd listens", || sshd.has_ended() || TcpStream::connect(("127.0.0.1", port)).is_ok());
    assert!(!sshd.has_ended(), "{}", sshd.stderr());

    let address = format!("127.0.0.1:{port}");
    let granted = ["--allow-command", "--allow-host", &address];
    let on = |host: &str| json!({"host": host, "command": "echo ${SSH_CONNECTION##* }; exit 7"});
    expect(&world, COMMAND, [("ssh_exec", on("build"), &format!("needs --allow-host {address}"))]);
    expect(&world, &granted, [("ssh_exec", on(&address), "Host key verification failed")]);
    world.given(keys.join("known"), format!("[127.0.0.1]:{port} {}", world.read(keys.join("host.pub"))));
    let results = expect(
        &world,
        &granted,
        [
            ("ssh_exec", on(&address), "[exit status 7]"),
            ("ssh_exec", on("build"), &format!("{port}\n")),
            ("ssh_exec", on("-V"), "is not HOST"),
        ],
    );
    assert_contains(&results[0], &format!("{port}\n"));
}

#[test]
fn the_command_that_continues_blocked_work_carries_the_missing_host() {
    let (site, world) = (Site::start(|_| typed("text/plain", "")), World::new());
    world.script(&plan(["a exists"]), [call("fetch_url", site.url("/"))]);
    let hint = format!(" --allow-host {}", site.address);
    let outcome = world.jeden(&["pursue", "Do the work"]).assert_code(exit::BLOCKED);
    let command = outcome.stdout.lines().find(|line| line.contains("jeden todo continue")).unwrap();
    assert_contains(command, &hint);
}
