//! The `ntd` program.

fn main() -> std::process::ExitCode {
    robust_ntd::cli::main()
}
