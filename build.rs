fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out_dir = std::env::var("OUT_DIR")?;
    lalrpop::Configuration::new()
        .set_in_dir("grammar")
        .set_out_dir(out_dir)
        .emit_rerun_directives(true)
        .process()?;
    println!("cargo::rerun-if-changed=grammar");
    let parts = [
        ("chart", "front/chart"),
        ("csp_z", "front/csp_z"),
        ("traces", "front/traces"),
        ("obgg", "front/obgg"),
        ("props", "front/props"),
        ("compose", "lower/compose"),
        ("smv", "back/nusmv"),
        ("promela", "back/promela"),
        ("cspm", "back/cspm"),
        ("nusmv", "engine/nusmv"),
        ("spin", "engine/spin"),
        ("refinement", "engine/refinement"),
    ];
    for (flag, folder) in parts {
        let path = format!("src/{folder}/mod.rs");
        println!("cargo::rerun-if-changed={path}\ncargo::rustc-check-cfg=cfg(has_{flag})");
        if std::fs::read_to_string(path)?.lines().count() > 1 {
            println!("cargo::rustc-cfg=has_{flag}");
        }
    }
    Ok(())
}
