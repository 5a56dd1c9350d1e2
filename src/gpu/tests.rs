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

#[test]
fn frames_pass_through_mapped_and_staged_buffers() {
    for shares_host_memory in [true, false] {
        let info = DeviceInfo {
            shares_host_memory,
            ..open().info().clone()
        };
        let gpu = Gpu::open(&info, &DeviceSettings::default()).unwrap();
        let program = gpu
            .program(ADD, &Defines::default().with("STEP", 7))
            .unwrap();
        let add = program.kernel("add").unwrap();
        let mut input = gpu.host_buffer::<i32>(101).unwrap();
        let mut output = gpu.host_buffer::<i32>(101).unwrap();
        let allocations = gpu.allocations();
        for frame in 0..3 {
            input.write(|values| values.fill(frame)).unwrap();
            let grid = add.cover([101, 1], [64, 1]).moving(808);
            add.launch(grid, &[&input, &output, &101]).unwrap();
            output.request().unwrap();
            let timings = gpu.finish().unwrap();
            assert_eq!(output.read(<[i32]>::to_vec).unwrap(), [frame + 7; 101]);
            let stages: Vec<_> = timings.stages.iter().map(|s| (s.name, s.traffic)).collect();
            assert_eq!(stages, [("add", 808)]);
        }
        assert_eq!(gpu.allocations(), allocations);
        let device = Device::from(gpu);
        assert_eq!(device.memory_in_use(), 808);
        drop((input, output));
        assert_eq!(device.memory_in_use(), 0);
    }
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
