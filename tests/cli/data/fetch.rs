use std::io::{Cursor, Write};
use std::path::PathBuf;

use assert_cmd::Command;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use super::server::{Answer, file, promising, serve, status};
use crate::common::ntd;

const BODY: &[u8] = b"the bytes of a dataset";
const IMAGES: [(&str, &[u8]); 2] = [("a_1.pgm", b"P5 2 1 255\n\x01\x02"), ("b_1.pgm", b"P5 2 1 255\n\x03\x04")];

/// A working folder with a card, `mine`, whose address is a server of the test's own.
struct Project {
    folder: TempDir,
    url: String,
}

impl Project {
    fn new(card: &str, digested: &[u8], answers: Vec<Answer>) -> Self {
        let (folder, url) = (tempfile::tempdir().unwrap(), serve(answers));
        let card = format!("{card}\nurl = '{url}'\nsha256 = '{:x}'", Sha256::digest(digested));
        std::fs::create_dir(folder.path().join("datasets")).unwrap();
        std::fs::write(folder.path().join("datasets/mine.toml"), card).unwrap();
        Self { folder, url }
    }

    fn of_file(answers: Vec<Answer>) -> Self {
        Self::new("file = 'mine.mat'", BODY, answers)
    }

    fn of_archive(answers: Vec<Answer>) -> Self {
        let listing = IMAGES.map(|(name, bytes)| format!("{:x}  {name}\n", Sha256::digest(bytes))).concat();
        Self::new("file = 'mine'\narchive = true", listing.as_bytes(), answers)
    }

    fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    fn ntd(&self, arguments: &str) -> Command {
        let mut command = ntd(self.folder.path(), arguments);
        command.env_clear().env("NTD_DATA", self.store());
        command
    }

    /// The fetch must fail, say so, and leave nothing behind.
    #[track_caller]
    fn refuses(&self, command: &mut Command, cause: &str) {
        let message = String::from_utf8_lossy(&command.assert().code(2).get_output().stderr).into_owned();
        let last = message.lines().last().unwrap();
        assert!([cause, &self.url, self.store().to_str().unwrap()].iter().all(|text| last.contains(text)), "{message}");
        assert_eq!(self.store().read_dir().into_iter().flatten().count(), 0);
    }
}

#[test]
fn a_folder_of_parts_arrives_whole_or_not_at_all() {
    let listing = IMAGES.map(|(name, bytes)| format!("{:x}  {name}\n", Sha256::digest(bytes))).concat();
    let project = |second| {
        let card = "file = 'mine'\nparts = ['a_1.pgm', 'b_1.pgm']";
        Project::new(card, listing.as_bytes(), vec![file(IMAGES[0].1), second])
    };
    let (whole, broken) = (project(file(IMAGES[1].1)), project(status("404 Not Found")));
    whole.ntd("data fetch mine").assert().success();
    assert_eq!(std::fs::read(whole.store().join("mine/b_1.pgm")).unwrap(), IMAGES[1].1);
    broken.refuses(&mut broken.ntd("data fetch mine"), "a_1.pgm to b_1.pgm");
}

fn archive(fill: impl Fn(&mut zip::ZipWriter<Cursor<Vec<u8>>>)) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in IMAGES.into_iter().chain([("convert.pl", &b"#!/usr/bin/perl"[..])]) {
        archive.start_file(format!("mine/{name}"), SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    fill(&mut archive);
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_download_follows_a_redirect_and_happens_once() {
    let project = Project::of_file(vec![status("302 Found\r\nLocation: /moved"), file(BODY)]);
    for _ in 0..2 {
        project.ntd("data fetch mine").assert().success();
        assert_eq!(std::fs::read(project.store().join("mine.mat")).unwrap(), BODY);
        assert_eq!(project.store().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_bad_download_leaves_nothing_and_the_next_one_succeeds() {
    let (answers, causes): (Vec<_>, Vec<_>) = [
        (file(b"<html>Sign in</html>"), "not the right data"),
        (status("404 Not Found"), "404"),
        (Answer::Stalled(promising(3 << 30, b"")), "past the limit"),
    ]
    .into_iter()
    .unzip();
    let project = Project::of_file(answers.into_iter().chain([file(BODY)]).collect());
    for cause in causes {
        project.refuses(&mut project.ntd("data fetch mine"), cause);
    }
    project.ntd("data fetch mine").assert().success();
}

#[test]
fn a_silent_server_times_out_before_or_within_the_file() {
    let stalled = [Vec::new(), Vec::new(), promising(BODY.len(), &BODY[..5])].map(Answer::Stalled);
    let project = Project::of_file(stalled.into());
    project.refuses(project.ntd("data fetch mine").env("NTD_TIMEOUT", "0.2"), "timeout");
}

#[test]
fn a_busy_server_and_a_broken_transfer_get_further_tries() {
    let cut = Answer::Whole(promising(BODY.len(), &BODY[..5]));
    let project = Project::of_file(vec![status("503 Service Unavailable"), cut, file(BODY)]);
    project.ntd("data fetch mine").assert().success();
    assert_eq!(std::fs::read(project.store().join("mine.mat")).unwrap(), BODY);
}

#[test]
fn the_addresses_of_a_card_are_tried_in_turn() {
    let project = Project::of_file(vec![status("404 Not Found"), file(b"other data"), file(BODY)]);
    let (card, url) = (project.folder.path().join("datasets/mine.toml"), format!("'{}'", project.url));
    std::fs::write(&card, std::fs::read_to_string(&card).unwrap().replace(&url, &format!("[{url}, {url}, {url}]")))
        .unwrap();
    project.ntd("data fetch mine").assert().success();
}

#[test]
fn https_proxy_is_used_although_all_proxy_is_for_socks() {
    let (project, proxy) = (Project::of_file(vec![file(BODY)]), serve(vec![status("403 Forbidden")]));
    let through = || {
        let mut command = project.ntd("data fetch mine");
        command.env("HTTPS_PROXY", proxy.replace("/file", "")).env("ALL_PROXY", proxy.replace("http:", "socks5:"));
        command
    };
    project.refuses(&mut through(), "403");
    through().env("NO_PROXY", "127.0.0.1").assert().success();
}

#[test]
fn the_next_download_clears_away_a_killed_one_but_not_a_live_one() {
    let stalled = || Answer::Stalled(promising(BODY.len(), &BODY[..5]));
    let (first, second) = (Project::of_file(vec![stalled()]), Project::of_file(vec![file(BODY), file(BODY)]));
    let mut download = std::process::Command::new(env!("CARGO_BIN_EXE_ntd"));
    download.args(["data", "fetch", "mine"]).current_dir(&first.folder).env_clear().env("NTD_DATA", second.store());
    let mut download = download.stderr(std::process::Stdio::null()).spawn().unwrap();
    let entries = || second.store().read_dir().into_iter().flatten().flatten();
    while !entries().any(|entry| entry.path().join("download").exists()) {
        assert!(download.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    let entries_after_a_fetch = || {
        second.ntd("data fetch mine").assert().success();
        std::fs::remove_file(second.store().join("mine.mat")).unwrap();
        entries().count()
    };
    let beside_a_live_one = entries_after_a_fetch();
    download.kill().and_then(|()| download.wait()).unwrap();
    assert_eq!((beside_a_live_one, entries_after_a_fetch()), (1, 0));
}

#[test]
fn first_use_fetches_unless_offline() {
    let project = Project::of_archive(vec![file(&archive(|_| ()))]);
    project.refuses(&mut project.ntd("data show mine --offline"), "downloads are off");
    project.refuses(project.ntd("data show mine").env("NTD_OFFLINE", "1"), "downloads are off");
    let outcome = project.ntd("data show mine").assert().success();
    assert!(outcome.get_output().stdout.starts_with(b"mine: 2 images"));
}

#[test]
fn an_archive_cannot_write_outside_its_folder() {
    let target = tempfile::tempdir().unwrap();
    let (outside, options) = (target.path().join("outside"), SimpleFileOptions::default());
    let archives = [
        archive(|archive| archive.start_file("../../outside", options).unwrap()),
        archive(|archive| archive.start_file(outside.to_str().unwrap(), options).unwrap()),
        archive(|archive| {
            archive.add_symlink("link", target.path().to_str().unwrap(), options).unwrap();
            archive.start_file("link/outside", options).unwrap();
        }),
    ];
    for archive in archives {
        let project = Project::of_archive(vec![file(&archive)]);
        project.refuses(&mut project.ntd("data fetch mine"), "leads outside");
        assert!(!outside.exists());
    }
}

#[test]
fn an_archive_that_unpacks_past_the_limit_is_refused_from_its_index() {
    let mut bytes = archive(|_| ());
    let index = bytes.windows(4).position(|signature| signature == b"PK\x01\x02").unwrap();
    bytes[index + 24..index + 28].copy_from_slice(&(3u32 << 30).to_le_bytes());
    let project = Project::of_archive(vec![file(&bytes)]);
    project.refuses(&mut project.ntd("data fetch mine"), "unpacks past the limit");
}

#[test]
fn a_changed_file_in_the_store_is_refused_and_kept() {
    let project = Project::of_file(vec![file(BODY)]);
    std::fs::create_dir(project.store()).unwrap();
    std::fs::write(project.store().join("mine.mat"), "mine").unwrap();
    let outcome = project.ntd("data fetch mine").assert().code(2);
    assert!(String::from_utf8_lossy(&outcome.get_output().stderr).contains("remove it, and run `ntd data fetch mine`"));
    assert_eq!(std::fs::read(project.store().join("mine.mat")).unwrap(), b"mine");
}

#[test]
fn using_a_dataset_writes_nothing_to_the_store() {
    let project = Project::of_archive(vec![file(&archive(|_| ()))]);
    project.ntd("data fetch mine").assert().success();
    let changed =
        || [project.store(), project.store().join("mine")].map(|path| path.metadata().unwrap().modified().unwrap());
    let before = changed();
    project.ntd("data show mine").assert().success();
    project.ntd("data fetch mine").assert().success();
    assert_eq!(changed(), before);
}

#[test]
fn a_store_that_cannot_be_written_is_named() {
    let project = Project::of_file(vec![file(BODY)]);
    std::fs::write(project.store(), "a file, where permissions would not stop the superuser").unwrap();
    project.refuses(&mut project.ntd("data fetch mine"), "set NTD_DATA to another folder");
}

#[test]
fn checking_all_datasets_lists_each_missing_file_with_address_and_destination() {
    let folder = tempfile::tempdir().unwrap();
    let outcome = ntd(folder.path(), "data fetch --all --offline").env("NTD_DATA", "store").assert().code(2);
    let message = String::from_utf8_lossy(&outcome.get_output().stderr);
    for name in ["COIL20.mat", "coil-100", "PIE_pose27.mat", "UMIST.mat", "Yale.mat", "YaleB_32x32.mat"] {
        let line = message.lines().find(|line| line.ends_with(&format!("store/{name}")));
        assert!(line.is_some_and(|line| line.contains("https://")), "{message}");
    }
    assert_eq!(outcome.get_output().stdout, b"digits: built in\n");
}
