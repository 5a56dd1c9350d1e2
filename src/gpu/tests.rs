use super::info::Handle;
use super::*;

macro_rules! with_common {
    ($text:literal) => {
        concat!(source!(@text "dialect.h", "common.cl"), $text)
    };
}

const ADD: Source = Source {
    name: "add",
    text: with_common!(
        "kernel void add(global const int *in, global int *out, int count, PROOF) {
            int i = get_global_id(0);
            if (i < count) out[i] = in[i] + STEP;
            PROVE;
        }"
    ),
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
        let input = gpu.input_buffer(404).unwrap();
        let output = gpu.output_buffer::<i32>(101).unwrap();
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
    let outputs = [(); 3].map(|()| gpu.output_buffer::<i32>(1).unwrap());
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
    let options = gpu.0.backend.options() + &proof::defines().0 + " -DSTEP=1 -DON_CPU=0";
    let key = Key::new(gpu.info(), ADD.text, &options);
    gpu.load_or_build(&cache, &key, ADD, &options).unwrap();
    let uncompilable = Source { text: "!", ..ADD };
    gpu.load_or_build(&cache, &key, uncompilable, &options)
        .expect("served from the cache");

    let path = folder.path().join(key.to_string());
    let whole = std::fs::read(&path).unwrap();
    for damaged in [&whole[..whole.len() / 2], b""] {
        std::fs::write(&path, damaged).unwrap();
        assert!(cache.load(&key).is_none());
        gpu.load_or_build(&cache, &key, ADD, &options).unwrap();
        assert!(cache.load(&key).is_some());
    }

    let upgraded = DeviceInfo {
        version: "newer".to_owned(),
        ..gpu.info().clone()
    };
    assert!(
        cache
            .load(&Key::new(&upgraded, ADD.text, &options))
            .is_none()
    );
}

fn described(index: usize, (name, platform, kind): (&str, &str, DeviceKind)) -> DeviceInfo {
    let device = opencl3::device::Device::new(std::ptr::null_mut());
    DeviceInfo {
        index,
        name: name.to_owned(),
        platform: platform.to_owned(),
        version: String::new(),
        kind,
        shares_host_memory: false,
        compute_units: 8,
        memory: 268_000_000,
        max_allocation: 268_000_000,
        local_memory: 16384,
        max_work_group: 256,
        handle: match platform {
            "CUDA" => Handle::Cuda {
                device: 0,
                architecture: 87,
            },
            _ => Handle::OpenCl(device),
        },
    }
}

#[test]
fn auto_ranks_opencl_gpus_then_cuda_then_cpus_and_a_missing_device_lists_those_present() {
    let all = [
        ("llvmpipe", "rusticl", DeviceKind::Cpu),
        ("cores", "Portable Computing Language", DeviceKind::Cpu),
        ("Radeon", "Clover", DeviceKind::Gpu),
        ("RTX 630", "CUDA", DeviceKind::Gpu),
        ("Quadro", "NVIDIA CUDA", DeviceKind::Gpu),
        ("Radeon", "rusticl", DeviceKind::Gpu),
    ];
    let devices = Vec::from_iter((0..).zip(all).map(|(index, one)| described(index, one)));
    for (wanted, indices) in [
        ("auto", &[4, 5, 3, 1, 0][..]),
        ("GPU", &[4, 5, 3]),
        ("cpu", &[1, 0]),
        ("cuda", &[3]),
        ("2", &[2]),
        ("radeon", &[5]),
        ("clover", &[2]),
        ("630", &[3]),
    ] {
        let found = candidates(&devices, wanted).unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(|d| d.index)),
            indices,
            "{wanted}"
        );
    }
    for wanted in ["gpu", "3", "mali", ""] {
        let error = candidates(&devices[..3], wanted).unwrap_err().to_string();
        assert!(error.contains("present: 0: llvmpipe"), "{error}");
    }
    let error = candidates(&devices[2..3], "auto").unwrap_err().to_string();
    assert!(error.contains("Clover is too old"), "{error}");
}

#[test]
fn an_apu_is_integrated_and_has_half_of_the_systems_memory() {
    for (name, is_apu) in [
        (
            "AMD Radeon Graphics (radeonsi, renoir, LLVM 19.1.7, DRM 3.61, 6.12.0)",
            true,
        ),
        (
            "AMD Radeon 780M (radeonsi, gfx1103_r1, ACO, DRM 3.57, 6.8.0)",
            true,
        ),
        ("gfx90c:xnack-", true),
        (
            "AMD Radeon RX 6600 (radeonsi, navi23, LLVM 19.1.7, DRM 3.61, 6.12.0)",
            false,
        ),
        ("gfx1030", false),
    ] {
        let info = described(0, (name, "rusticl", DeviceKind::Gpu));
        let info = opencl::correct_for_apu(info, 2_000_000_000);
        let expected = match is_apu {
            true => (Ok(Profile::Integrated), 1_000_000_000),
            false => (Ok(Profile::Discrete), 268_000_000),
        };
        let profile = DeviceSettings::default().profile_for(&info);
        assert_eq!((profile.map_err(drop), info.memory), expected, "{name}");
    }
}

#[test]
fn slices_cover_each_group_once() {
    for (groups, most) in [
        ([7, 5], 0),
        ([7, 5], 3),
        ([7, 5], 15),
        ([1, 9], 4),
        ([0, 3], 2),
        ([3, 3], usize::MAX),
    ] {
        let mut visits = vec![0; groups[0] * groups[1]];
        for slice in Grid::of_groups(groups, [1, 1]).whole(1).cut(most) {
            assert!((1..=most.max(1)).contains(&slice.count()), "{slice:?}");
            let ([x, y], across) = (slice.first, slice.groups[0]);
            (0..slice.count())
                .for_each(|i| visits[(y + i / across) * groups[0] + x + i % across] += 1);
        }
        assert!(visits.iter().all(|&count| count == 1), "{groups:?} {most}");
    }
}

#[test]
fn a_kernel_that_ends_early_delivers_nothing_and_the_next_frame_is_sound() {
    let (gpu, name) = (open(), "quit");
    let text = with_common!(
        "kernel void quit(global int *out, int groups, PROOF) {
            if (group_id(0) >= groups) return;
            out[4 * group_id(0) + get_local_id(0)] = groups;
            PROVE;
        }"
    );
    let program = gpu
        .program(Source { name, text }, &Defines::default())
        .unwrap();
    let out = gpu.output_buffer::<i32>(12).unwrap();
    for groups in [3, 2, 3, 0, 3] {
        let (mut delivered, mut frame) = (None, Frame::new(&gpu));
        frame.launch(
            &program,
            name,
            Grid::of_groups([3, 1], [4, 1]),
            &args![out, groups],
        );
        frame.download(&out, |values| delivered = Some(values[11]));
        match frame.finish() {
            Err(error) => {
                let expected = format!("finished {groups} of the 3 work-groups of quit");
                assert!(
                    error.to_string().contains(&expected) && delivered.is_none(),
                    "{error}"
                );
            }
            Ok(_) => assert_eq!((groups, delivered), (3, Some(3))),
        }
    }
}

#[test]
fn stages_are_timed_only_while_that_is_wanted() {
    let device = testing::device();
    let gpu = device.gpu().unwrap();
    let (add, values) = (add_seven(gpu), gpu.buffer_from(&vec![0; 1 << 16]).unwrap());
    for is_wanted in [false, true, false] {
        device.time_stages(is_wanted);
        let mut frame = Frame::new(gpu);
        frame.launch(
            &add,
            "add",
            Grid::linear(1 << 16),
            &args![values, values, 1 << 16],
        );
        let timings = frame.finish().unwrap();
        assert_eq!(timings.stages[0].time.is_zero(), !is_wanted);
        assert!(!timings.device.is_zero());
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
        let info = described(0, ("", platform, kind));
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
    assert!(profile("CUDA", DeviceKind::Gpu, Profile::Cpu).is_err());
}
