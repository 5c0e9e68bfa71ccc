//! Gives the macOS library a name by which programs find it wherever it is put.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Apple's linker would otherwise record the folder in which it was built.
    if std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!(
            "cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libneighbourcast_ffi.dylib"
        );
    }
}
