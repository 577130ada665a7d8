fn main() -> std::process::ExitCode {
    spectrans::cli::main()
}
