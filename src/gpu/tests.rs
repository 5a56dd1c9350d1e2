use super::cache::{Cache, Key};
use super::*;

const ADD: Source = Source {
    name: "add",
    text: "kernel void add(global const int *in, global int *out, int count) {
        int i = get_global_id(0);
        if (i < count) out[i] = in[i] + STEP;
    }",
};

fn open() -> Gpu {
    testing::device().gpu().unwrap().clone()
}

fn add_seven(gpu: &Gpu) -> Program {
    let defines = Defines::default().with("STEP", 7);
    gpu.program(ADD, &defines).unwrap()
}

#[test]
fn frames_pass_through_mapped_and_staged_buffers() {
    for shares_host_memory in [true, false] {
        let info = DeviceInfo {
            shares_host_memory,
            ..open().info().clone()
        };
        let gpu = Gpu::open(&info, &DeviceSettings::default()).unwrap();
        let add = add_seven(&gpu);
        let input = gpu.host_buffer::<u8>(404).unwrap();
        let output = gpu.host_buffer::<i32>(101).unwrap();
        let mut allocations = Vec::new();
        for value in 0..4 {
            let (mut sums, mut echo) = (Vec::new(), Vec::new());
            let mut frame = Frame::new(&gpu);
            frame.upload(&input, |bytes| bytemuck::cast_slice_mut(bytes).fill(value));
            frame.download(&output, |values| sums = values.to_vec());
            if value % 2 == 1 {
                frame.download(&input, |bytes| {
                    echo = bytemuck::cast_slice::<_, i32>(bytes).to_vec()
                });
            }
            let grid = Grid::linear(101).moving(808);
            frame.launch(&add, "add", grid, &args![input, output, 101]);
            let timings = frame.finish().unwrap();
            assert_eq!(sums, [value + 7; 101]);
            assert_eq!(echo, [value; 101].repeat(value as usize % 2));
            let stages: Vec<_> = timings.stages.iter().map(|s| (s.name, s.traffic)).collect();
            assert_eq!(stages, [("add", 808)]);
            allocations.push(gpu.allocations());
        }
        assert_eq!(allocations, [allocations[0]; 4]);
        assert_eq!(gpu.bytes_in_use(), 808);
        drop((input, output));
        assert_eq!(gpu.bytes_in_use(), 0);
    }
}

#[test]
fn frames_on_one_device_keep_their_own_launches_results_and_errors() {
    let gpu = open();
    let add = add_seven(&gpu);
    let input = gpu.buffer_from(&[1]).unwrap();
    let outputs = [(); 3].map(|()| gpu.host_buffer::<i32>(1).unwrap());
    let (mut sums, mut carried) = ([0; 3], [Some("old"); 3]);
    let mut frames = [(); 3].map(|()| Frame::new(&gpu));
    let results = sums.iter_mut().zip(&mut carried);
    for ((frame, output), (sum, place)) in frames.iter_mut().zip(&outputs).zip(results) {
        frame.launch(&add, "add", Grid::linear(1), &args![input, output, 1]);
        frame.download(output, |values| *sum = values[0]);
        frame.carry(place, "new");
    }
    let [sound, mut failing, abandoned] = { frames };
    let too_wide = Grid::of_groups([1, 1], [1 << 30, 1]);
    failing.launch(&add, "add", too_wide, &args![input, input, 1]);
    drop(abandoned);
    assert_eq!(sound.finish().unwrap().stages.len(), 1);
    assert!(matches!(failing.finish(), Err(DeviceError::Limit { .. })));
    assert_eq!((sums, carried), ([8, 0, 0], [Some("new"), None, None]));
}

#[test]
fn a_failed_build_shows_the_compilers_log() {
    let error = open()
        .program(ADD, &Defines::default())
        .err()
        .unwrap()
        .to_string();
    assert!(error.contains("STEP"), "{error}");
}

#[test]
fn a_corrupt_cache_entry_is_rebuilt() {
    let (gpu, folder) = (open(), tempfile::tempdir().unwrap());
    let cache = Cache {
        folder: Some(folder.path().to_owned()),
    };
    let key = Key::new(gpu.info(), ADD.text, "-DSTEP=1");
    gpu.load_or_build(&cache, &key, ADD, "-DSTEP=1").unwrap();
    let uncompilable = Source { text: "!", ..ADD };
    gpu.load_or_build(&cache, &key, uncompilable, "-DSTEP=1")
        .expect("served from the cache");

    let path = folder.path().join(key.to_string());
    let whole = std::fs::read(&path).unwrap();
    for damaged in [&whole[..whole.len() / 2], b""] {
        std::fs::write(&path, damaged).unwrap();
        assert!(cache.load(&key).is_none());
        gpu.load_or_build(&cache, &key, ADD, "-DSTEP=1").unwrap();
        assert!(cache.load(&key).is_some());
    }

    let upgraded = DeviceInfo {
        version: "newer".to_owned(),
        ..gpu.info().clone()
    };
    assert!(
        cache
            .load(&Key::new(&upgraded, ADD.text, "-DSTEP=1"))
            .is_none()
    );
}

#[test]
fn auto_prefers_a_gpu_and_a_missing_device_lists_those_present() {
    let named = |index, name: &str, kind| DeviceInfo {
        index,
        name: name.to_owned(),
        kind,
        ..open().info().clone()
    };
    let devices = [
        named(0, "cores", DeviceKind::Cpu),
        named(1, "Iris Xe 630", DeviceKind::Gpu),
    ];
    for (wanted, index) in [
        ("auto", 1),
        ("GPU", 1),
        ("cpu", 0),
        ("0", 0),
        ("iris", 1),
        ("630", 1),
    ] {
        assert_eq!(select(&devices, wanted).unwrap().index, index, "{wanted}");
    }
    assert_eq!(select(&devices[..1], "auto").unwrap().index, 0);
    for wanted in ["gpu", "1", "mali", ""] {
        let error = select(&devices[..1], wanted).unwrap_err().to_string();
        assert!(error.contains("present: 0: cores"), "{error}");
    }
}

#[test]
fn a_buffer_past_a_forced_cap_is_refused() {
    let device = testing::device_with(|settings| settings.max_allocation_mb = 1);
    let gpu = device.gpu().unwrap();
    assert!(gpu.buffer::<u8>(1_000_000).is_ok());
    assert!(matches!(
        gpu.buffer::<u8>(1_000_001),
        Err(DeviceError::Limit { .. })
    ));
}

#[test]
fn a_device_that_cuts_loops_short_never_gets_the_kernels_for_cpus() {
    let profile = |platform: &str, kind, device_profile| {
        let info = DeviceInfo {
            platform: platform.to_owned(),
            kind,
            ..open().info().clone()
        };
        let settings = DeviceSettings {
            device_profile,
            ..DeviceSettings::default()
        };
        settings
            .profile_for(&info)
            .map_err(|error| error.to_string())
    };
    assert_eq!(
        profile("other", DeviceKind::Cpu, Profile::Auto),
        Ok(Profile::Cpu)
    );
    assert_eq!(
        profile("rusticl", DeviceKind::Gpu, Profile::Cpu),
        Ok(Profile::Cpu)
    );
    assert_eq!(
        profile("rusticl", DeviceKind::Cpu, Profile::Auto),
        Ok(Profile::Integrated)
    );
    let refusal = profile("rusticl", DeviceKind::Cpu, Profile::Cpu).unwrap_err();
    assert!(refusal.contains("device_profile") && refusal.contains("long loops"));
}
