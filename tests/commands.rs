//! The command line.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use crate::support::*;

/// The exit code, standard output and standard error.
fn run(folder: &Path, arguments: &[&str], input: &str) -> (i32, String, String) {
    let mut child = agentedge(folder)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn serve_needs_only_an_origin_and_reads_the_environment() {
    let (origin, folder) = (Origin::start(), Proxy::folder());
    let mut command = agentedge(folder.path());
    command
        .args(["serve", "--listen", ":0"])
        .env("AGENTEDGE_ORIGIN", origin.url().to_uppercase() + "/")
        .env("AGENTEDGE_ADMIN_LISTEN", "localhost:0");
    let proxy = Proxy::spawn(folder, command);
    assert!(proxy.address.ip().is_loopback() && proxy.text("/index.md").contains("# Kiln Works"));
}

#[test]
fn serve_exits_2_with_the_cause_and_the_fix() {
    let (origin, folder) = (Origin::start(), Proxy::folder());
    fs::write(folder.path().join("bad.toml"), "[[site]]\norigin = \"http://127.0.0.1:3000\"\nexclud = []")
        .unwrap();
    let (url, taken) = (origin.url(), Origin::start().address.to_string());
    let start = ["--origin", &url, "--listen", ":0"];
    for (arguments, words) in [
        (vec![], "--origin URL"),
        (vec!["--origin", "localhost:3000"], "write \"http://localhost:3000\""),
        (vec!["--config", "bad.toml"], "bad.toml:3: unknown key `exclud`; did you mean `exclude`?"),
        (vec!["--config", "none.toml"], "agentedge init"),
        ([&start[..], &["--admin-listen", &taken]].concat(), "--admin-listen"),
        (
            [&start[..], &["--admin-listen", ":0", "--state-dir", "bad.toml/state"]].concat(),
            "cannot write to the state folder bad.toml/state",
        ),
    ] {
        let (code, _, errors) = run(folder.path(), &[&["serve"], &arguments[..]].concat(), "");
        assert!(code == 2 && errors.contains(words), "{errors}");
    }
}

#[test]
fn init_writes_a_file_that_serves_and_never_overwrites_one() {
    let (origin, folder) = (Origin::start(), Proxy::folder());
    let path = folder.path().join("agentedge.toml");
    assert_eq!(run(folder.path(), &["init"], "").0, 0);
    let edited = fs::read_to_string(&path).unwrap().replace("http://127.0.0.1:3000", &origin.url());
    fs::write(&path, &edited).unwrap();
    assert_eq!((run(folder.path(), &["init"], "").0, fs::read_to_string(&path).unwrap()), (2, edited));

    let mut command = agentedge(folder.path());
    command.args(["serve", "--config", "agentedge.toml", "--listen", ":0", "--admin-listen", ":0"]);
    assert_eq!(
        Proxy::spawn(folder, command).get("/", &[]).header("content-signal"),
        "search=yes, ai-input=yes"
    );
}

#[test]
fn convert_reads_standard_input_and_urls() {
    let (origin, folder) = (Origin::start(), Proxy::folder());
    let page = html("Glaze", "<p>Then <a href=fire>fire</a> it.</p><p class=ad>Buy a kiln.</p>");
    let (code, markdown, report) = run(
        folder.path(),
        &["convert", "--url", "https://a.example/docs/", "--remove", ".ad", "--explain"],
        &page,
    );
    assert!(
        code == 0 && markdown.contains("[fire](https://a.example/docs/fire)") && !markdown.contains("Buy"),
        "{markdown}"
    );
    assert!(report.contains("Buy a kiln."), "{report}");

    origin.set("/old", Reply::redirect(301, "/docs/new"));
    origin.set("/docs/new", Reply::html(page).compressed("gzip"));
    origin.set("/cut", Reply::chunked(long_text(1 << 20), false));
    let convert = |target: &str| run(folder.path(), &["convert", &(origin.url() + target)], "");
    assert!(convert("/old").1.contains(&format!("[fire]({}/docs/fire)", origin.url())));
    for target in ["/cut", "/missing"] {
        let (code, markdown, errors) = convert(target);
        assert!(code == 2 && markdown.is_empty() && errors.contains(target), "{errors}");
    }
    let stopped = Origin::start();
    stopped.stop();
    origin.set("/moved", Reply::redirect(301, &stopped.url()));
    assert!(convert("/moved").2.contains(&format!("it redirects to {}/, where", stopped.url())));
}

#[test]
fn convert_mirrors_files_below_their_common_folder_and_goes_on_after_a_failure() {
    let folder = Proxy::folder();
    fs::create_dir_all(folder.path().join("site/docs/api")).unwrap();
    fs::write(folder.path().join("site/docs/index.html"), html("Docs", "")).unwrap();
    fs::write(
        folder.path().join("site/docs/api/index.html.gz"),
        compress("gzip", html("API", "").as_bytes()),
    )
    .unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();

    let inputs = ["site/docs/none.html", "site/docs/index.html", "site/../site/docs/api/index.html.gz"];
    let (code, _, errors) = run(folder.path(), &[&["convert", "--out-dir", "out"], &inputs[..]].concat(), "");
    assert!(code == 2 && errors.contains("none.html") && errors.contains("1 of 3"), "{errors}");
    assert!(read("out/index.md").contains("# Docs") && read("out/api/index.md").contains("# API"));
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 2);

    assert_eq!(
        run(folder.path(), &["convert", "site", "--out-dir", "all", "--url", "https://a.example/docs"], "").0,
        0
    );
    assert!(read("all/api/index.md").contains("url: https://a.example/docs/api/index.html"));
}

#[test]
fn every_command_that_the_demo_prints_works() {
    struct Running(std::process::Child);
    impl Drop for Running {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }
    let folder = Proxy::folder();
    let mut command = agentedge(folder.path());
    let mut demo = Running(
        command
            .args(["demo", "--listen", ":0"])
            .env("TMPDIR", folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let printed = BufReader::new(demo.0.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.contains("Ctrl-C"));
    let commands: Vec<String> = printed.filter(|line| line.trim().starts_with("curl")).collect();
    let curl = |command: &String| {
        let (address, path) = command
            .rsplit_once("http://")
            .unwrap()
            .1
            .split([' ', '\''])
            .next()
            .unwrap()
            .split_once('/')
            .unwrap();
        let body = command.split_once("-d '").map_or("", |(_, body)| body.trim_end_matches('\''));
        let header =
            command.split_once("-H '").and_then(|(_, rest)| rest.split_once('\'')?.0.split_once(": "));
        let method = if body.is_empty() { "GET" } else { "POST" };
        exchange(address.parse().unwrap(), &format!("{method} /{path}"), header.as_slice(), body.as_bytes())
    };
    let find = |path| commands.iter().find(|command| command.trim_end_matches('\'').ends_with(path)).unwrap();
    eventually("the demo's index is ready", || {
        curl(find("/status")).json()["sites"][0]["index"]["state"] == "ready"
    });
    assert!(commands.iter().all(|command| curl(command).status == 200));
    assert!(curl(find("/pricing")).text().contains("| Price | Free | ~~€39~~ €29 | €149 |"));
    assert!(curl(find(".pdf.md")).text().contains("| 3 | 3/12 | 1.5 m |"));
    assert!(curl(find("/openapi.json.md")).text().contains("depth under a keel"));
    assert!(curl(find("?q=refund")).text().contains("within 14 days"));
    assert_eq!(curl(find("}}}")).json()["result"]["content"][0]["text"], r#"{"clearance":1.90}"#);
    assert!(curl(find("/llms.txt")).text().contains("/docs/quickstart.md"));
    assert!(curl(find("/llms-full.txt")).text().contains("within 14 days"));
}
