//! Sets Fast DDS up for a node's large messages, unless the user has configured it.
#![allow(unsafe_code)]

use std::ffi::{OsStr, c_int};
use std::fs::{self, DirEntry};
use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

const PROFILE: &str = include_str!("../../config/fastdds_shm.xml");
/// As the profile has it.
const SEGMENT: u64 = 64 << 20;
const SHARED_MEMORY: &str = "/dev/shm";
/// Linux doubles a socket's buffer, so from this size on it holds a pair of colour VGA images.
const LEAST_SOCKET: u64 = 1 << 20;

/// What a major version of Fast DDS calls things. It refuses a profile with another's names.
struct Version {
    /// The variable that names a profile.
    variable: &'static str,
    /// The profile that it looks for in the working folder.
    file: &'static str,
    heartbeat_period: &'static str,
}

const VERSIONS: [Version; 2] = [
    Version {
        variable: "FASTRTPS_DEFAULT_PROFILES_FILE",
        file: "DEFAULT_FASTRTPS_PROFILES.xml",
        heartbeat_period: "heartbeatPeriod",
    },
    Version {
        variable: "FASTDDS_DEFAULT_PROFILES_FILE",
        file: "DEFAULT_FASTDDS_PROFILES.xml",
        heartbeat_period: "heartbeat_period",
    },
];

impl Version {
    fn in_use() -> &'static Self {
        &VERSIONS[usize::from(!matches!(&*distro(), "humble" | "iron" | "jazzy"))]
    }
}

/// Kilted is built as Jazzy, so the environment knows better than r2r.
fn distro() -> String {
    std::env::var("ROS_DISTRO").unwrap_or(r2r::ROS_DISTRO.to_owned())
}

/// With this set to 1, ROS leaves the profile its say on [`FREED_BUFFERS`] and the publishing mode.
const OBEY_PROFILE: &str = "RMW_FASTRTPS_USE_QOS_FROM_XML";
/// ROS would have each topic keep as many buffers as it ever used at once, at their largest, so
/// every hold-up would raise the node's memory for good. Data sharing is off, as ROS has it.
const FREED_BUFFERS: &str = "<historyMemoryPolicy>DYNAMIC</historyMemoryPolicy>\
    <qos><data_sharing><kind>OFF</kind></data_sharing></qos>";
/// How often a publisher asks for the acknowledgements that it lacks, in nanoseconds. By default
/// that is every 3 s, and amid large messages; but Fast DDS's count of bytes for the latter overflows
/// once it has sent 2 GiB again. Messages would then pile up, and a lost one be noticed too late.
const HEARTBEAT: u32 = 20_000_000;

/// How a program has the middleware set up.
pub(super) enum Transport {
    /// With [`offer_profile`].
    LargeMessages,
    /// As it comes, which is how a user's driver and subscribers have it.
    Default,
}

/// Names our profile to Fast DDS, which reads it when the first node is made; other middleware
/// ignores it. Only for the start of a program, before it has a second thread.
pub(super) fn offer_profile() -> Option<NamedTempFile> {
    if is_configured() {
        return None;
    }
    // A container has 64 MB in all, and other nodes need some.
    let space = rustix::fs::statvfs(SHARED_MEMORY).ok()?;
    let segment = SEGMENT.min(space.f_bavail * space.f_frsize / 4);
    let profile = PROFILE.replace(&SEGMENT.to_string(), &segment.to_string());
    let version = Version::in_use();
    let period = version.heartbeat_period;
    let endpoints = format!(
        r#"<data_reader profile_name="inputs" is_default_profile="true">{FREED_BUFFERS}</data_reader>
        <data_writer profile_name="outputs" is_default_profile="true">{FREED_BUFFERS}
          <times><{period}><sec>0</sec><nanosec>{HEARTBEAT}</nanosec></{period}></times>
        </data_writer></profiles>"#
    );
    let mut profile = profile.replace("</profiles>", &endpoints);
    if let Some(bytes) = socket_buffer() {
        profile = receiving_by_udp(&profile, bytes);
    }
    // Where this folder takes no file, it takes no segment either.
    let mut file = NamedTempFile::with_prefix_in("parallax-", SHARED_MEMORY).ok()?;
    file.write_all(profile.as_bytes()).ok()?;
    let obey = (OBEY_PROFILE, OsStr::new("1"));
    let has_mode = is_set("RMW_FASTRTPS_PUBLICATION_MODE") || is_set(OBEY_PROFILE);
    let named = [(version.variable, file.path().as_os_str())];
    for (name, value) in named.into_iter().chain((!has_mode).then_some(obey)) {
        // SAFETY: there is no other thread to read the environment.
        unsafe { std::env::set_var(name, value) };
    }
    Some(file)
}

/// How large a socket's buffer may be, if that is large enough. Humble stays on localhost by its own
/// UDP transport, which another one would defeat.
fn socket_buffer() -> Option<u64> {
    let is_local = std::env::var_os("ROS_LOCALHOST_ONLY").is_some_and(|value| value == "1");
    let limit = fs::read_to_string("/proc/sys/net/core/rmem_max").ok()?;
    let limit: u64 = limit.trim().parse().ok()?;
    (!is_local && limit >= LEAST_SOCKET).then_some(limit.min(SEGMENT))
}

/// Shared memory passes through the sender's segment, which in a driver is 512 KiB. A socket's buffer
/// is the receiver's own, so subscriptions then offer only the socket. Publishers still send
/// through the segment. The range of peers is that which ROS gives its own transport on localhost.
fn receiving_by_udp(profile: &str, bytes: u64) -> String {
    let descriptor = format!(
        "<transport_descriptor><transport_id>udp</transport_id><type>UDPv4</type>\
         <receiveBufferSize>{bytes}</receiveBufferSize>\
         <maxInitialPeersRange>32</maxInitialPeersRange>\
         </transport_descriptor></transport_descriptors>"
    );
    let transports = "<transport_id>udp</transport_id></userTransports>\
         <useBuiltinTransports>false</useBuiltinTransports>";
    // A publisher that offers only the socket sends each message both ways. On Humble it does not,
    // and there only the participant knows the socket's port.
    let (list, end) = match &*distro() {
        "humble" => ("defaultUnicastLocatorList", "</rtps>"),
        _ => ("unicastLocatorList", "</data_reader>"),
    };
    let locators = format!("<{list}><locator><udpv4/></locator></{list}>{end}");
    // ROS asks for a port of its own for this subscription, which may then name none.
    let graph = format!(
        r#"<data_reader profile_name="ros_discovery_info">{FREED_BUFFERS}</data_reader></profiles>"#
    );
    (profile.replace("</transport_descriptors>", &descriptor))
        .replace("</userTransports>", transports)
        .replace(end, &locators)
        .replace("</profiles>", &graph)
}

/// Call this once the node is made. A starting program announces itself just before it listens. A
/// discovery thread that took its core at that moment would answer too soon to be heard, and a bag's
/// first frames would be sent to nobody. Batch threads take no core from another.
pub(super) fn defer_discovery() {
    const SCHED_BATCH: c_int = 3;
    // SAFETY: this is the signature of sched_setscheduler(2). `struct sched_param` is one `int` in
    // glibc, and the kernel reads no more.
    unsafe extern "C" {
        safe fn sched_setscheduler(thread: c_int, policy: c_int, priority: &c_int) -> c_int;
    }
    // Fast DDS names a thread after its port, and RTPS gives discovery the even ones.
    let discovering = |task: DirEntry| {
        let name = fs::read_to_string(task.path().join("comm")).ok()?;
        let port: u16 = name.trim().strip_prefix("dds.udp.")?.parse().ok()?;
        let thread = task.file_name().to_str()?.parse().ok()?;
        port.is_multiple_of(2).then_some(thread)
    };
    let tasks = fs::read_dir("/proc/self/task").into_iter().flatten();
    for thread in tasks.flatten().filter_map(discovering) {
        sched_setscheduler(thread, SCHED_BATCH, &0);
    }
}

fn is_configured() -> bool {
    let has_profile =
        |version: &Version| is_set(version.variable) || Path::new(version.file).exists();
    VERSIONS.iter().any(has_profile) || is_set("FASTDDS_BUILTIN_TRANSPORTS")
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}
