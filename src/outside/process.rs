//! Starting a method's process, and making sure that it ends.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tempfile::TempDir;
use wait_timeout::ChildExt;

use super::loaded;
use crate::error::{Error, Result, bad_input};
use crate::settings::{Settings, require};

/// How much of the end of each of a failed program's streams is shown.
const MESSAGE_BYTES: u64 = 2000;
/// The files that take the program's output. Unlike pipes, they never block.
const STREAMS: [&str; 2] = ["stdout", "stderr"];
const MAKE_EXECUTABLE: &str = "make it executable, or put its interpreter before it";

/// The settings that all outside methods have.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(default)]
pub struct Shared {
    /// The method's own settings, by name.
    pub parameters: Settings,
    /// Further files that the results depend on, by name or wildcard. To give it, even empty, vouches for the rest.
    #[schemars(extend("type" = ["string", "array"]))]
    files: Value,
    /// Seconds for one run, after which the method and its children are killed.
    timeout: f64,
    /// Whether it gets NaN for a missing entry. Unset, it does if it is an estimator with scikit-learn's tag `allow_nan`,
    /// and always in `restore`.
    pub takes_missing: Option<bool>,
}

impl Default for Shared {
    fn default() -> Self {
        Self { parameters: Settings::new(), files: Value::Null, timeout: 3600.0, takes_missing: None }
    }
}

/// Strings as they are, and numbers as they are written.
pub fn words(values: &[Value]) -> Option<Vec<String>> {
    let word = |value: &Value| value.as_str().map(str::to_owned).or_else(|| value.as_number().map(|n| n.to_string()));
    values.iter().map(word).collect()
}

/// Each string in `value`, however deep in its lists and tables.
fn strings(value: &Value) -> Vec<&str> {
    let items = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Settings::values));
    value.as_str().into_iter().chain(items.flat_map(strings)).collect()
}

/// The temporary folder of one run.
pub struct Scratch {
    root: TempDir,
    /// For the method's files and its output.
    pub exchange: PathBuf,
    /// For what Python reports.
    watcher: PathBuf,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let create = || {
            let root = tempfile::Builder::new().prefix("ntd-").tempdir()?;
            let [exchange, watcher] = ["exchange", "watcher"].map(|name| root.path().join(name));
            std::fs::create_dir(&exchange).and_then(|()| loaded::install_watcher(&watcher))?;
            Ok(Self { root, exchange, watcher })
        };
        create().map_err(Error::io(&std::env::temp_dir()))
    }
}

/// A program, and where and for how long it runs.
pub struct Launch {
    name: String,
    /// Where it runs, and where relative paths start.
    pub folder: PathBuf,
    files: Option<Vec<String>>,
    /// The strings among its parameters, any of which may be a path.
    pub mentioned: Vec<PathBuf>,
    timeout: f64,
}

impl Launch {
    pub fn new(program: &str, Shared { files, timeout, parameters, .. }: &Shared, folder: &Path) -> Result<Self> {
        let listed = || {
            words(files.as_array().map_or(std::slice::from_ref(files), Vec::as_slice))
                .ok_or_else(|| Error::setting("files", r#"must be a list of files, such as ["lib/*.py"]"#))
        };
        let files = (!files.is_null()).then(listed).transpose()?;
        let mentioned = parameters.values().flat_map(strings).map(PathBuf::from).collect();
        require(*timeout > 0.0 && *timeout <= 1e9, "timeout", "a number of seconds, from above 0 to 1e9")?;
        let folder = std::path::absolute(Path::new(".").join(folder)).map_err(Error::io(folder))?;
        // As Python will name it.
        let folder = if cfg!(unix) { folder.canonicalize().unwrap_or(folder) } else { folder };
        Ok(Self { name: program.to_owned(), folder, files, mentioned, timeout: *timeout })
    }

    pub fn lists_files(&self) -> bool {
        self.files.is_some()
    }

    /// Whether the program is an interpreter itself, and no wrapper around one.
    pub fn is_python(&self) -> bool {
        let name = Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy();
        let version = name.trim_end_matches(".exe").strip_prefix("python");
        version.is_some_and(|version| version.chars().all(|letter| letter.is_ascii_digit() || letter == '.'))
    }

    /// Notes what the run in `scratch` has loaded, beside the `folders` that the settings name.
    pub fn note_loaded(&self, scratch: &Scratch, folders: Vec<PathBuf>) {
        loaded::note(&scratch.watcher, scratch.root.path(), &self.folder, folders, self.is_python());
    }

    /// The program's file: by its path from the spec's folder, or else by its name on `PATH`.
    pub fn program(&self) -> Option<PathBuf> {
        std::path::absolute(which::which_in(&self.name, std::env::var_os("PATH"), &self.folder).ok()?).ok()
    }

    /// The files that the setting `files` stands for.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(self.files.iter().flatten().map(|pattern| self.matches(pattern)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn matches(&self, pattern: &str) -> Result<Vec<PathBuf>> {
        let full = Path::new(&glob::Pattern::escape(&self.folder.to_string_lossy())).join(pattern);
        let found = glob::glob(&full.to_string_lossy()).into_iter().flatten().flatten().filter(|path| path.is_file());
        let found: Vec<_> = found.map(|path| path.strip_prefix(&self.folder).unwrap_or(&path).to_owned()).collect();
        if found.is_empty() {
            let folder = self.folder.display();
            let message = format!("no file in {folder} matches `{pattern}`; name files, or a wildcard like `lib/*.py`");
            return Err(Error::setting("files", message));
        }
        Ok(found)
    }

    /// Runs the program to its end, with its output in `scratch`. Each of `defaults` is set in its
    /// environment, unless ours has it. An error completes a sentence that starts with the method's name.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        defaults: &[(&str, &str)],
        scratch: &Scratch,
    ) -> Result<()> {
        let mut command = Command::new(self.program().ok_or_else(|| {
            if self.name.contains(std::path::is_separator) && self.folder.join(&self.name).is_file() {
                return bad_input!("did not start: it is not executable; {MAKE_EXECUTABLE}");
            }
            let remedy = "give a program on PATH, or a path from the spec's folder that has a slash, like `./mine`";
            bad_input!("did not start: `{}` was not found; {remedy}", self.name)
        })?);
        command.args(arguments).current_dir(&self.folder).stdin(Stdio::null());
        command.envs(defaults.iter().copied().filter(|(name, _)| std::env::var_os(name).is_none()));
        // Python would trust its compiled copy of a module that is edited within the second, to the same length.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        let inherited = std::env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = std::iter::once(scratch.watcher.clone()).chain(inherited.iter().flat_map(std::env::split_paths));
        command.envs(std::env::join_paths(paths).map(|paths| ("PYTHONPATH", paths)));
        let watchdog = Watchdog::over(&mut command, scratch.root.path());
        let [stdout, stderr] = STREAMS.map(|name| File::create(scratch.exchange.join(name)));
        let mut child = stdout
            .and_then(|stdout| command.stdout(stdout).stderr(stderr?).spawn())
            .map_err(|error| bad_input!("did not start: {error}; {MAKE_EXECUTABLE}"))?;
        match child.wait_timeout(Duration::from_secs_f64(self.timeout)) {
            Ok(Some(status)) if status.success() => Ok(()),
            Ok(Some(status)) => Err(bad_input!("failed ({status})")),
            Ok(None) => {
                end(child, watchdog);
                Err(bad_input!("timed out after {} s; raise `timeout` if it needs longer", self.timeout))
            }
            Err(error) => Err(bad_input!("could not be waited for: {error}")),
        }
    }
}

/// A shell that leads the program's process group and waits on a pipe from us. However `ntd` ends, even by SIGKILL, the
/// pipe closes; the shell then ends the group and removes the temporary folder.
struct Watchdog(Child);

impl Watchdog {
    /// Starts one, and has `program` join its group.
    #[cfg(unix)]
    fn over(program: &mut Command, scratch: &Path) -> Option<Self> {
        use std::os::unix::process::CommandExt;

        const SCRIPT: &str =
            r#"trap '' TERM HUP; read line || { kill -s TERM 0; sleep 1; rm -rf "$0"; }; kill -s KILL 0"#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).arg(scratch).process_group(0);
        let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
        program.process_group(shell.id() as i32);
        Some(Self(shell))
    }

    #[cfg(not(unix))]
    fn over(_: &mut Command, _: &Path) -> Option<Self> {
        None
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Kills `child` and its workers. Their parents lead to those that have left the process group, and the group holds those
/// whose parents are gone.
fn end(mut child: Child, mut watchdog: Option<Watchdog>) {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    let mut pending = vec![Pid::from_u32(child.id())];
    while let Some(parent) = pending.pop() {
        system.process(parent).map(sysinfo::Process::kill);
        pending.extend(system.processes().iter().filter(|(_, child)| child.parent() == Some(parent)).map(|(id, _)| id));
    }
    if let Some(Watchdog(shell)) = &mut watchdog {
        let _ = shell.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
        let _ = shell.wait();
    }
    let _ = child.kill().and_then(|()| child.wait());
}

/// The end of what the program printed into the folder `exchange`, each stream after a line break.
pub fn last_words(exchange: &Path) -> String {
    let end = |name: &str| {
        let (mut file, mut bytes) = (File::open(exchange.join(name)).ok()?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(MESSAGE_BYTES))).ok()?;
        file.take(MESSAGE_BYTES).read_to_end(&mut bytes).ok()?;
        let text = console::strip_ansi_codes(&String::from_utf8_lossy(&bytes)).trim().to_owned();
        (!text.is_empty()).then(|| format!("\n{text}"))
    };
    STREAMS.into_iter().filter_map(end).collect()
}
