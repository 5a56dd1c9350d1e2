//! `metadata.yaml`.
//!
//! Versions 1 to 9 are read. Version 8 is written: the last to keep QoS as text, which every
//! rosbag2 since Foxy understands.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Contents, Fault};

pub(super) const FILE_NAME: &str = "metadata.yaml";

#[derive(Serialize, Deserialize)]
struct Document {
    rosbag2_bagfile_information: Metadata,
}

/// Fields that reading has no use for are skipped, since their form depends on the version.
#[derive(Serialize, Deserialize)]
pub(super) struct Metadata {
    version: u32,
    storage_identifier: String,
    #[serde(flatten)]
    extent: Extent,
    topics_with_message_count: Vec<CountedTopic>,
    #[serde(skip_deserializing)]
    compression_format: String,
    #[serde(skip_deserializing)]
    compression_mode: String,
    pub(super) relative_file_paths: Vec<String>,
    #[serde(skip_deserializing)]
    files: Vec<File>,
    #[serde(skip_deserializing)]
    custom_data: BTreeMap<String, String>,
    #[serde(skip_deserializing)]
    ros_distro: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Extent {
    duration: Duration,
    starting_time: StartingTime,
    message_count: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Duration {
    nanoseconds: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct StartingTime {
    nanoseconds_since_epoch: u64,
}

#[derive(Serialize)]
struct File {
    path: String,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, Deserialize)]
struct CountedTopic {
    topic_metadata: Topic,
    message_count: u64,
}

#[derive(Serialize, Deserialize)]
struct Topic {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    serialization_format: String,
    #[serde(skip_deserializing)]
    offered_qos_profiles: String,
    #[serde(skip_deserializing)]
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
    pub(super) fn parse(text: &str) -> Result<Self, Fault> {
        Ok(yaml_serde::from_str::<Document>(text)?.rosbag2_bagfile_information)
    }

    pub(super) fn contents(&self) -> Contents {
        let mut contents = Contents::default();
        for counted in &self.topics_with_message_count {
            let topic = &counted.topic_metadata;
            let (format, count) = (&topic.serialization_format, counted.message_count);
            contents.add_topic(&topic.name, &topic.type_name, format, count);
        }
        if self.extent.message_count > 0 {
            let first = self.extent.starting_time.nanoseconds_since_epoch;
            contents.cover((
                first,
                first.saturating_add(self.extent.duration.nanoseconds),
            ));
        }
        contents
    }

    /// The text for a bag of one MCAP file.
    pub(super) fn describe(
        file_name: &str,
        contents: &Contents,
        is_latched: impl Fn(&str) -> bool,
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
            custom_data: BTreeMap::new(),
            ros_distro: String::new(),
        };
        Ok(yaml_serde::to_string(&Document {
            rosbag2_bagfile_information,
        })?)
    }
}
