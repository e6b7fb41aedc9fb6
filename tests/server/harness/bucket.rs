//! A real S3 server on loopback.

use std::fs::{self, File};
use std::process::{Child, Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Port, api::client, pinned, wait_until};

const PORTS: [&str; 4] = ["master", "volume", "filer", "s3"];

pub struct Bucket {
    server: Child,
    /// Each part's own, then its gRPC port.
    ports: [[Port; 2]; 4],
    folder: TempDir,
}

impl Bucket {
    pub fn start() -> Self {
        let (folder, ports) =
            (TempDir::new().unwrap(), PORTS.map(|_| [(); 2].map(|()| Port::reserve())));
        let key = json!({"accessKey": "made-up", "secretKey": "made-up-too"});
        let users = json!({"identities": [{"name": "bulldog", "credentials": [key], "actions": ["Admin"]}]});
        fs::write(folder.path().join("users.json"), users.to_string()).unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let mut weed = Command::new(pinned("seaweedfs").join("weed"));
        weed.env_clear()
            .env("HOME", folder.path())
            .env("TMPDIR", folder.path())
            .current_dir(&folder);
        weed.args([
            "server",
            "-ip=127.0.0.1",
            "-dir=.",
            "-master.peers=none",
            "-s3",
            "-s3.config=users.json",
        ]);
        weed.args(["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=30"]);
        weed.args([
            "-volume.minFreeSpace=0",
            "-filer.localSocket=filer.sock",
            "-s3.localSocket=s3.sock",
        ]);
        for (part, [own, grpc]) in PORTS.iter().zip(&ports) {
            weed.arg(format!("-{part}.port={}", own.number()));
            weed.arg(format!("-{part}.port.grpc={}", grpc.number()));
        }
        let server = weed.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut bucket = Self { server, ports, folder };
        // Its filer takes no signature, and a folder there is a bucket.
        let (http, probe) = (client(), bucket.filed("/buckets/work/probe"));
        wait_until("the S3 server to take a file", || {
            let log = fs::read_to_string(bucket.folder.path().join("log")).unwrap();
            assert!(bucket.server.try_wait().unwrap().is_none(), "{log}");
            let stored = http.put(&probe).body("x").send().is_ok_and(|it| it.status().is_success());
            stored && http.get(format!("http://{}", bucket.ports[3][0].address())).send().is_ok()
        });
        bucket
    }

    pub fn settings(&self) -> Vec<String> {
        let endpoint = format!("AWS_ENDPOINT=http://{}", self.ports[3][0].address());
        let rest = [
            "BULLDOG_BUCKET=s3://work/acme",
            "AWS_ALLOW_HTTP=true",
            "AWS_ACCESS_KEY_ID=made-up",
            "AWS_SECRET_ACCESS_KEY=made-up-too",
        ];
        rest.map(str::to_owned).into_iter().chain([endpoint]).collect()
    }

    /// Whether it has a file, by its path in a home.
    pub fn has(&self, file: &Value) -> bool {
        let url = self.filed(&format!("/buckets/work/acme/{}", file.as_str().unwrap()));
        client().head(url).send().unwrap().status().is_success()
    }

    fn filed(&self, path: &str) -> String {
        format!("http://{}{path}", self.ports[2][0].address())
    }
}

impl Drop for Bucket {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
