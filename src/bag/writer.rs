//! Writes a bag that appears whole or not at all.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufWriter};

use mcap::records::MessageHeader;
use mcap::{Compression, WriteOptions};

use super::mcap::{LIBRARY, METADATA};
use super::metadata::{self, Metadata};
use super::{BagError, Contents, CustomData, Destination, Fault, Record};
use crate::files::{self, Scratch};
use crate::messages;

/// Dropped without a [`finish`](Self::finish), it leaves nothing behind.
pub(crate) struct BagWriter {
    destination: Destination,
    mcap: mcap::Writer<BufWriter<File>>,
    /// Each topic's channel, and whether it is latched.
    channels: HashMap<String, (u16, bool)>,
    contents: Contents,
    file_name: String,
    staging: Scratch,
}

impl BagWriter {
    pub(crate) fn create(destination: Destination) -> Result<Self, BagError> {
        let path = destination.path.clone();
        Self::stage(destination).map_err(|fault| fault.at(&path))
    }

    fn stage(mut destination: Destination) -> Result<Self, Fault> {
        destination.path = files::resolve(&destination.path)?;
        destination.check()?;
        let parent = destination.path.parent().filter(|_| destination.is_bare());
        let staging = Scratch::near(parent.unwrap_or(&destination.path))?;
        let file_name = destination.part_name();
        let file = File::create(staging.path().join(&file_name))?;
        let mcap = WriteOptions::new()
            .profile("ros2")
            .library(LIBRARY)
            .compression(destination.compress.then_some(Compression::Zstd))
            .compression_level(1)
            .calculate_data_section_crc(false)
            .create(BufWriter::new(file))?;
        Ok(Self {
            destination,
            mcap,
            channels: HashMap::new(),
            contents: Contents::default(),
            file_name,
            staging,
        })
    }

    /// Declares a topic of a type that [`messages::schema`] knows.
    pub(crate) fn add_topic(
        &mut self,
        name: &str,
        type_name: &str,
        latched: bool,
    ) -> Result<(), BagError> {
        let schema = messages::schema(type_name).expect("only our own types are written");
        let qos = metadata::qos_profiles(latched);
        let metadata = BTreeMap::from([("offered_qos_profiles".to_owned(), qos)]);
        let channel = self
            .mcap
            .add_schema(type_name, "ros2msg", schema.as_bytes())
            .and_then(|schema| self.mcap.add_channel(schema, name, "cdr", &metadata))
            .map_err(|error| self.failure(error.into()))?;
        self.channels.insert(name.to_owned(), (channel, latched));
        self.contents.add_topic(name, type_name, "cdr", 0);
        Ok(())
    }

    /// Adds a message on a declared topic.
    pub(crate) fn write(&mut self, record: &Record<impl AsRef<[u8]>>) -> Result<(), BagError> {
        let topic = self.contents.topics.get_mut(&record.topic);
        let count = &mut topic.expect("the topic is declared").count;
        let header = MessageHeader {
            channel_id: self.channels[&record.topic].0,
            sequence: *count as u32,
            log_time: record.time,
            publish_time: record.time,
        };
        *count += 1;
        self.contents.cover((record.time, record.time));
        let written = self
            .mcap
            .write_to_known_channel(&header, record.cdr.as_ref());
        written.map_err(|error| self.failure(error.into()))
    }

    /// Closes the bag and moves it into place.
    pub(crate) fn finish(self, custom_data: CustomData) -> Result<(), BagError> {
        let path = self.destination.path.clone();
        self.commit(custom_data)
            .map_err(|fault| explain(fault).at(&path))
    }

    fn commit(mut self, custom_data: CustomData) -> Result<(), Fault> {
        self.mcap.write_metadata(&mcap::records::Metadata {
            name: METADATA.to_owned(),
            metadata: custom_data.clone(),
        })?;
        self.mcap.finish()?;
        let file = self.mcap.into_inner().into_inner();
        // Some file systems report a full disk only here.
        file.map_err(io::Error::from)?.sync_data()?;

        let (target, staging) = (&self.destination.path, self.staging.path());
        let occupants = self.destination.occupants()?;
        let _uninterrupted = files::uninterrupted();
        if self.destination.is_bare() {
            fs::create_dir_all(target.parent().unwrap_or(target))?;
            return Ok(fs::rename(staging.join(&self.file_name), target)?);
        }
        let is_latched = |topic: &str| self.channels[topic].1;
        let text = Metadata::describe(&self.file_name, &self.contents, is_latched, custom_data)?;
        fs::write(staging.join(metadata::FILE_NAME), text)?;
        fs::create_dir_all(target)?;
        occupants.iter().try_for_each(fs::remove_file)?;
        for name in [&self.file_name, metadata::FILE_NAME] {
            fs::rename(staging.join(name), target.join(name))?;
        }
        Ok(())
    }

    fn failure(&self, fault: Fault) -> BagError {
        explain(fault).at(&self.destination.path)
    }
}

/// The MCAP crate's own text for a failed write hides the cause.
fn explain(fault: Fault) -> Fault {
    match fault {
        Fault::Io(error) | Fault::Mcap(mcap::McapError::Io(error)) => Fault::Io(io::Error::other(
            format!("writing failed, and no bag is left: {error}; free some space, or write less"),
        )),
        other => other,
    }
}
