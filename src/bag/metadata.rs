//! `metadata.yaml`.
//!
//! Of versions 1 to 9, the list of parts is read. Version 8 is written: the last to keep QoS as
//! text, which every rosbag2 since Foxy understands.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Contents, CustomData, Fault};
use crate::files;

pub(super) const FILE_NAME: &str = "metadata.yaml";

#[derive(Serialize, Deserialize)]
struct Document<T> {
    rosbag2_bagfile_information: T,
}

#[derive(Deserialize)]
struct Parts {
    relative_file_paths: Vec<PathBuf>,
}

#[derive(Serialize)]
pub(super) struct Metadata {
    version: u32,
    storage_identifier: String,
    #[serde(flatten)]
    extent: Extent,
    topics_with_message_count: Vec<CountedTopic>,
    compression_format: String,
    compression_mode: String,
    relative_file_paths: Vec<String>,
    files: Vec<File>,
    custom_data: CustomData,
    ros_distro: String,
}

#[derive(Clone, Copy, Serialize)]
struct Extent {
    duration: Duration,
    starting_time: StartingTime,
    message_count: u64,
}

#[derive(Clone, Copy, Serialize)]
struct Duration {
    nanoseconds: u64,
}

#[derive(Clone, Copy, Serialize)]
struct StartingTime {
    nanoseconds_since_epoch: u64,
}

#[derive(Serialize)]
struct File {
    path: String,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize)]
struct CountedTopic {
    topic_metadata: Topic,
    message_count: u64,
}

#[derive(Serialize)]
struct Topic {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    serialization_format: String,
    offered_qos_profiles: String,
    type_description_hash: String,
}

/// Reliable, and transient local if `latched`, in the numbers of `rmw/types.h`.
pub(super) fn qos_profiles(latched: bool) -> String {
    const INFINITE: &str = "{sec: 9223372036, nsec: 854775807}";
    let durability = if latched { 1 } else { 2 };
    format!(
        "- history: 1\n  depth: 10\n  reliability: 1\n  durability: {durability}\n  \
         deadline: {INFINITE}\n  lifespan: {INFINITE}\n  liveliness: 1\n  \
         liveliness_lease_duration: {INFINITE}\n  avoid_ros_namespace_conventions: false"
    )
}

impl Metadata {
    /// The parts that the metadata in `folder` names, or why it names none.
    pub(super) fn parts(folder: &Path) -> Result<Vec<PathBuf>, String> {
        let text = files::read_text(&folder.join(FILE_NAME))
            .map_err(|error| format!("{FILE_NAME} cannot be read ({})", error.fault))?;
        let document: Document<Parts> = yaml_serde::from_str(&text)
            .map_err(|error| format!("{FILE_NAME} is broken ({error})"))?;
        // Old versions put the folder's name first, and folders get renamed.
        let paths = document.rosbag2_bagfile_information.relative_file_paths;
        let names = paths.iter().filter_map(|path| path.file_name());
        Ok(names.map(|name| folder.join(name)).collect())
    }

    /// The text for a bag of one MCAP file.
    pub(super) fn describe(
        file_name: &str,
        contents: &Contents,
        is_latched: impl Fn(&str) -> bool,
        custom_data: CustomData,
    ) -> Result<String, Fault> {
        let (first, last) = contents.span.unwrap_or_default();
        let extent = Extent {
            duration: Duration {
                nanoseconds: last - first,
            },
            starting_time: StartingTime {
                nanoseconds_since_epoch: first,
            },
            message_count: contents.topics.values().map(|topic| topic.count).sum(),
        };
        let topics = contents.topics.iter().map(|(name, topic)| CountedTopic {
            topic_metadata: Topic {
                name: name.clone(),
                type_name: topic.type_name.clone(),
                serialization_format: "cdr".to_owned(),
                offered_qos_profiles: qos_profiles(is_latched(name)),
                type_description_hash: String::new(),
            },
            message_count: topic.count,
        });
        let path = file_name.to_owned();
        let rosbag2_bagfile_information = Self {
            version: 8,
            storage_identifier: "mcap".to_owned(),
            extent,
            topics_with_message_count: topics.collect(),
            compression_format: String::new(),
            compression_mode: String::new(),
            relative_file_paths: vec![path.clone()],
            files: vec![File { path, extent }],
            custom_data,
            ros_distro: String::new(),
        };
        Ok(yaml_serde::to_string(&Document {
            rosbag2_bagfile_information,
        })?)
    }
}
