//! Lists the files that are built into the program, for `src/builtin.rs` to include.

use std::path::Path;
use std::{env, fs, io};

/// Each list's name, its folder, and the ending of its files.
const LISTS: [(&str, &str, &str); 5] = [
    ("SPECS", "configs", ".toml"),
    ("PAPERS", "configs/papers", ".toml"),
    ("PROTOCOLS", "configs/protocols", ".toml"),
    ("CARDS", "datasets", ".toml"),
    ("TABLES", "results/published", ".csv"),
];

fn main() -> io::Result<()> {
    let order = fs::read_to_string("configs/order.txt")?;
    let mut code = String::new();
    for (list, folder, ending) in LISTS {
        println!("cargo::rerun-if-changed={folder}");
        let mut names = Vec::new();
        for file in fs::read_dir(folder)? {
            let file = file?.file_name().to_string_lossy().into_owned();
            names.extend(file.strip_suffix(ending).filter(|name| !name.starts_with('.')).map(str::to_owned));
        }
        names.sort_by_key(|name| (order.lines().position(|line| line == name).unwrap_or(usize::MAX), name.clone()));
        code += &format!("pub const {list}: Files = Files {{ folder: {folder:?}, ending: {ending:?}, texts: &[\n");
        for name in names {
            let path = format!("/{folder}/{name}{ending}");
            code += &format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n");
        }
        code += "] };\n";
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("builtin.rs"), code)
}
