use std::fs;

use super::*;
use crate::image::{Encoding, Image, Size};

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|e| e.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// Writes files, each with the command's name as its content.
fn run(folder: &Path, command: &str, files: &[&str], inputs: &[&str]) -> Result<(), FileError> {
    let inputs = inputs.iter().map(|name| folder.join(name));
    let mut output = OutputFolder::create(folder, command, inputs)?;
    (files.iter()).try_for_each(|name| output.add(name, command.as_bytes()))?;
    output.commit()
}

#[test]
fn an_abandoned_output_leaves_no_trace_and_harms_no_earlier_one() {
    let root = tempfile::tempdir().unwrap();
    run(root.path(), "old", &["a"], &[]).unwrap();
    fs::create_dir(root.path().join("b")).unwrap();
    for folder in [root.path(), &root.path().join("new/inner")] {
        let mut output = OutputFolder::create(folder, "old", None::<&Path>).unwrap();
        output.add("a", b"new").unwrap();
    }
    let refusal = run(root.path(), "new", &["a", "b"], &[]).unwrap_err();
    assert!(refusal.path.ends_with("b"));
    assert_eq!(names(root.path()), ["a", "b"]);
    assert_eq!(fs::read(root.path().join("a")).unwrap(), b"old");

    run(root.path(), "new", &["a", "c"], &[]).unwrap();
    assert_eq!(names(root.path()), ["a", "b", "c"]);
    assert_eq!(fs::read(root.path().join("a")).unwrap(), b"new");
}

#[test]
fn a_run_removes_only_what_the_same_command_left_unchanged() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path();
    run(
        folder,
        "one",
        &["edited", "input", "kept", "old/stale"],
        &[],
    )
    .unwrap();
    run(folder, "two", &["other"], &[]).unwrap();
    fs::write(folder.join("edited"), "mine").unwrap();
    std::os::unix::fs::symlink("kept", folder.join("link")).unwrap();
    for (name, inputs) in [("edited", &[][..]), ("link", &[]), ("kept", &["link"])] {
        let fault = run(folder, "one", &[name], inputs).unwrap_err().fault;
        assert!(matches!(fault, Fault::Foreign | Fault::IsInput), "{name}");
    }
    run(folder, "one", &["kept", "new/a"], &["input"]).unwrap();
    let left = ["edited", "input", "kept", "link", "new", "other"];
    assert_eq!(names(folder), left);
}

#[test]
fn an_output_that_was_renamed_is_the_users() {
    let root = tempfile::tempdir().unwrap();
    run(root.path(), "one", &["a"], &[]).unwrap();
    fs::rename(root.path().join("a"), root.path().join("before")).unwrap();
    run(root.path(), "one", &["b"], &[]).unwrap();
    assert_eq!(names(root.path()), ["b", "before"]);
}

#[test]
fn a_pfm_has_its_bottom_row_first() {
    let image = Image::copied(Size::new(1, 2), &[1.0, f32::INFINITY]);
    assert_eq!(pfm(&image), b"Pf\n1 2\n-1.0\n\0\0\x80\x7f\0\0\x80\x3f");
    assert_eq!(pfm::decode(&pfm(&image)).unwrap(), image);
    let big_endian = b"Pf\r\n1 2\r\n1\r\n\x7f\x80\0\0\x3f\x80\0\0";
    assert_eq!(pfm::decode(big_endian).unwrap(), image);
    for bad in [
        &b"Pf\n1 2\n-1\n\0\0\0\0"[..],
        b"Pf\n99999 99999\n-1\n",
        b"Pf\n1",
    ] {
        assert!(pfm::decode(bad).is_err());
    }
}

#[test]
fn sixteen_bit_pngs_keep_their_values() {
    let (root, size) = (tempfile::tempdir().unwrap(), Size::new(2, 1));
    let path = root.path().join("wrongly named.JPG");
    fs::write(&path, png(&Image::copied(size, &[258_u16, 65535])).unwrap()).unwrap();
    assert_eq!(read_values(&path).unwrap().pixels(), [258.0, 65535.0]);
    assert_eq!(
        read_image(&path).unwrap().raw().encoding(),
        Encoding::Mono16
    );
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_refused() {
    let image = Image::from_fn(Size::new(24, 16), |x, y| [x, y, x * y].map(|v| v as u8));
    for format in [
        ImageFormat::Jpeg,
        ImageFormat::Png,
        ImageFormat::Bmp,
        ImageFormat::Pnm,
    ] {
        let file = encode_image(&image, format).unwrap();
        assert_eq!(decode_image(&file).unwrap().size(), image.size());
        // A PNG's last bytes are checksums and its end marker; no pixel is lost with them.
        let spare = if format == ImageFormat::Png { 24 } else { 0 };
        for len in 0..file.len() - spare {
            assert!(
                decode_image(&file[..len]).is_err(),
                "{format:?} cut to {len}"
            );
        }
    }
}

#[test]
fn a_ply_holds_the_finite_points() {
    let points = [
        ([f32::NAN; 3], Some([9; 3])),
        ([1.0, 0.0, 2.0], Some([7, 8, 9])),
    ];
    let file = ply(points);
    let header = String::from_utf8_lossy(&file);
    assert!(header.contains("element vertex 1\n") && header.contains("uchar red\n"));
    assert!(file.ends_with(b"end_header\n\0\0\x80\x3f\0\0\0\0\0\0\0\x40\x07\x08\x09"));
}

#[test]
fn a_stream_past_its_limit_is_refused() {
    assert!(matches!(
        read_stream(io::repeat(0), 100),
        Err(Fault::TooLarge(100))
    ));
}
