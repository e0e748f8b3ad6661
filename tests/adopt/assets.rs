//! Assets and archives in a package that has no manifest.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use pulumi_tfbridge::tfbridge::pulumi::property::SIGNATURE;
use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{Sandbox, tools};
use crate::unzip;

fn asset(key: &str, value: &str) -> Value {
    json!({SIGNATURE: "c44067f5952c0a294b673a41bacd8c17", key: value})
}

fn archive(key: &str, value: impl Into<Value>) -> Value {
    json!({SIGNATURE: "0def7320c3a5731c473e5ecbe6d01bc7", key: value.into()})
}

/// `local_file` takes text in `content`, and the path of a file to copy in `source`.
fn local(sandbox: &Sandbox) -> Client {
    let client = Client::serving(sandbox, "local", &tools::provider("local"));
    client.configure(&json!({})).unwrap();
    client
}

/// Answers a request for each path with its body, and any other with 404.
fn serve(files: Vec<(&'static str, Vec<u8>)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let found = files.iter().find(|(path, _)| head[0].starts_with(&format!("GET {path}")));
            let (status, body) = found.map_or((404, &[][..]), |(_, body)| (200, body));
            write!(stream, "HTTP/1.0 {status} X\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(body).unwrap();
        }
    });
    address
}

#[test]
fn an_asset_is_a_text_or_a_file_as_the_provider_wants() {
    let sandbox = Sandbox::new();
    let client = local(&sandbox);
    for (property, file) in [("content", "one.txt"), ("source", "two.txt")] {
        client.create("File", &json!({"filename": file, property: asset("text", "hello")})).unwrap();
        assert_eq!(crate::read(&sandbox, file), "hello");
    }
    let refused =
        client.check(&client.declare("File"), &json!({"filename": "x", "content": archive("path", ".")}));
    assert!(refused.unwrap_err().message.contains("content: takes text, so an archive cannot be given here"));
}

#[test]
fn an_archive_changes_with_its_content_and_not_with_its_place() {
    let [here, there] = [Sandbox::new(), Sandbox::new()];
    here.write("code/lib/a.py", "a");
    there.write("moved/lib/a.py", "a");
    let inputs = |folder: &std::path::Path| json!({"filename": "out.zip", "source": archive("path", folder.to_str().unwrap())});
    let made = local(&here).create("File", &inputs(&here.project().join("code"))).unwrap();
    assert_eq!(unzip(&here.project().join("out.zip")), [("lib/a.py".to_owned(), "a".to_owned())]);

    let (client, moved) = (local(&there), inputs(&there.project().join("moved")));
    assert_eq!(client.check(&made, &moved).unwrap(), made.inputs);
    there.write("moved/lib/a.py", "b");
    assert_ne!(client.check(&made, &moved).unwrap(), made.inputs);
}

#[test]
fn remote_parts_are_fetched_and_a_failure_keeps_the_url_to_itself() {
    let sandbox = Sandbox::new();
    let client = local(&sandbox);
    sandbox.write("code/a.py", "a");
    sandbox.run("tar", &["czf", "code.tgz", "-C", "code", "."]).success();
    let address = serve(vec![
        ("/code.tgz", fs_err::read(sandbox.project().join("code.tgz")).unwrap()),
        ("/b.txt", b"b".to_vec()),
    ]);
    let parts = json!({"lib": archive("uri", format!("{address}/code.tgz?v=1")), "b.txt": asset("uri", &format!("{address}/b.txt"))});
    client.create("File", &json!({"filename": "out.zip", "source": archive("assets", parts)})).unwrap();
    let expected = [("b.txt", "b"), ("lib/a.py", "a")].map(|(name, text)| (name.to_owned(), text.to_owned()));
    assert_eq!(unzip(&sandbox.project().join("out.zip")), expected);

    for (source, expected) in [
        (asset("uri", &format!("{address}/absent?token=hunter2")), "404"),
        (asset("uri", "ftp://127.0.0.1/x"), "https, http or file"),
        (archive("path", "absent"), "absent"),
        (archive("assets", json!({"x": archive("path", "code/a.py")})), "must be a folder, or end in .zip"),
    ] {
        let message = client
            .check(&client.declare("File"), &json!({"filename": "x", "source": source}))
            .unwrap_err()
            .message;
        assert!(
            message.contains("source: ") && message.contains(expected) && !message.contains("hunter2"),
            "{message}"
        );
    }
}
