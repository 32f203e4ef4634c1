//! The manual as a reader follows it: the guide's commands, the links, and the completions.
//!
//! In docs/guide.md, a block of `console` holds commands after `$`, each with lines of its output. A comment on the line
//! before a block makes it a file (`<!-- file: NAME -->`), or says what it needs (`<!-- needs: numpy -->`).

use std::fs;
use std::io::Write;
use std::path::Path;

use image::{GrayImage, Luma, Rgb, RgbImage};
use regex_lite::Regex;
use tempfile::TempDir;

use crate::common::{ntd, refuses, succeeds};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder with the demo's spec, and with small stand-ins for the reader's own pictures.
fn checkout() -> TempDir {
    let folder = TempDir::new().unwrap();
    let at = |name: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    };
    fs::copy(root().join("configs/demo.toml"), at("configs/demo.toml")).unwrap();
    let speckle = |x: u32, y: u32, seed: u32| (x * 31 + y * 57 + seed * 101).pow(2) % 23;
    for number in 0..20 {
        let class = number % 2;
        let face = GrayImage::from_fn(6, 6, |x, y| Luma([(30 * [x, y][class as usize] + speckle(x, y, number)) as u8]));
        face.save(at(&format!("my/faces/s{class}/{number}.png"))).unwrap();
    }
    let mut cat = RgbImage::from_fn(32, 32, |x, y| Rgb([60 + 4 * x as u8, 60 + 4 * y as u8, 120]));
    cat.save(at("cat.png")).unwrap();
    for (_, _, pixel) in cat.enumerate_pixels_mut().filter(|(x, y, _)| speckle(*x, *y, 0) == 1) {
        *pixel = Rgb([255; 3]);
    }
    cat.save(at("speckled.png")).unwrap();
    folder
}

/// The words of each line, without the numbers, which depend on the pictures and on the processor.
fn wording(text: &str) -> Vec<String> {
    let text = text.replace('\\', "/");
    let masked = Regex::new(r"[-+]?\b\d[\d.x]*").unwrap().replace_all(&text, "#");
    masked.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

fn has_numpy() -> bool {
    let probe = std::process::Command::new("python3").args(["-c", "import numpy"]).output();
    probe.is_ok_and(|probe| probe.status.success())
}

/// Runs each command of a block, which must succeed and print the lines that are shown under it.
fn follow(folder: &Path, block: &str) {
    for step in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let outcome = ntd(folder, command.strip_prefix("ntd ").unwrap()).assert().success();
        let output = outcome.get_output();
        let printed = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
        let lines = wording(&printed);
        for line in wording(shown).iter().filter(|line| *line != "…") {
            assert!(lines.contains(line), "`{command}` did not print `{line}`:\n{printed}");
        }
    }
}

#[test]
fn each_task_of_the_guide_that_needs_no_download_prints_what_the_guide_shows() {
    let guide = fs::read_to_string(root().join("docs/guide.md")).unwrap();
    let blocks = Regex::new(r"(?s)(?:<!-- (\w+): (\S+) -->\n)?```(\w+)\n(.*?)```").unwrap();
    let mut sessions = 0;
    for task in guide.split("\n## ").skip(1) {
        let folder = checkout();
        for block in blocks.captures_iter(task) {
            let [mark, value, language, text] = [1, 2, 3, 4].map(|at| block.get(at).map_or("", |part| part.as_str()));
            sessions += usize::from(language == "console");
            match (mark, value, language) {
                ("file", name, _) => fs::write(folder.path().join(name), text).unwrap(),
                ("needs", "download", _) | ("", _, "sh") => {}
                ("needs", "numpy", _) if !has_numpy() => {
                    // The test harness would swallow `eprintln!`.
                    let _ = writeln!(std::io::stderr(), "skipped the guide's own method: python3 has no `numpy`");
                }
                ("needs", "numpy", "console") | ("", _, "console") => follow(folder.path(), text),
                _ => panic!("this block of the guide is neither a file nor commands:\n{}", &block[0]),
            }
        }
    }
    assert_eq!(sessions, 6, "each of the six tasks has one block of commands");
}

/// The text of a page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchor of each heading, as GitHub makes it.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_of_the_manual_leads_to_a_file_and_a_heading() {
    let links = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let (mut count, mut broken) = (0, Vec::new());
    for folder in ["", "docs", "results/published"] {
        let files = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
        for page in files.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
            for link in links.captures_iter(&prose(&page)) {
                let target = if link[1].is_empty() { page.clone() } else { page.with_file_name(&link[1]) };
                let is_heading = |anchor: &str| anchors(&target).iter().any(|own| own == anchor);
                if !(target.exists() && link.get(2).is_none_or(|anchor| is_heading(anchor.as_str()))) {
                    broken.push(format!("{}: {}", page.display(), &link[0]));
                }
                count += 1;
            }
        }
    }
    assert!(count > 100, "only {count} links were found");
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn each_shell_gets_completions_with_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = succeeds(root(), &format!("completions {shell}"));
        for word in ["ntd", "repair", "prune", "dry-run"] {
            assert!(script.contains(word), "the script for {shell} lacks `{word}`");
        }
    }
    refuses(root(), "completions csh", &["csh", "bash"]);
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_a_flag_after_the_line_that_the_manual_gives() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(ntd run --dry); COMP_CWORD=2
        _ntd ntd --dry run; echo "${COMPREPLY[@]}""#;
    let mut bash = assert_cmd::Command::new("bash");
    bash.args(["-c", script, env!("CARGO_BIN_EXE_ntd")]).assert().success().stdout("--dry-run\n");
}
