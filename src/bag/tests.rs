//! `tests/cli/test_replay.py` holds bags against an independent reader and writer.

use std::fs;

use proptest::prelude::*;

use super::*;
use crate::messages::{Header, Message};

fn everything(bag: &mut Bag) -> Vec<Record> {
    let topics = bag.contents.topics.keys();
    let selection = topics.map(|name| (name.clone(), 0..u64::MAX)).collect();
    let entries = bag.list(&selection, |_, _| ()).unwrap_or_default();
    bag.fetch(entries.iter()).map_while(Result::ok).collect()
}

fn payload(time: u64, length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(time);
    (0..length)
        .map(|at| if at < 4 { 0 } else { random.u8(..) })
        .collect()
}

/// A bare MCAP file with a message of `length` bytes at each time.
fn mcap_file(folder: &Path, times: &[u64], length: usize, compress: bool) -> PathBuf {
    let path = folder.join("bag.mcap");
    let destination = Destination {
        path: path.clone(),
        replace: true,
        compress,
    };
    let mut bag = BagWriter::create(destination).unwrap();
    bag.add_topic("/a", Header::TYPE, false).unwrap();
    for &time in times {
        let (topic, cdr) = ("/a".to_owned(), payload(time, length));
        bag.write(&Record { topic, time, cdr }).unwrap();
    }
    bag.finish(Default::default()).unwrap();
    path
}

/// A database with a message of `length` bytes at each of the times 0 to 39.
fn sqlite_file(path: &Path, length: usize, pragmas: &str) -> rusqlite::Connection {
    let database = rusqlite::Connection::open(path).unwrap();
    let tables = "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);
        INSERT INTO topics VALUES (1, '/a', 'std_msgs/Header', 'cdr');";
    database
        .execute_batch(&format!("PRAGMA synchronous = OFF; {pragmas} {tables}"))
        .unwrap();
    for time in 0..40_u32 {
        let row = (time, payload(time.into(), length));
        database
            .execute("INSERT INTO messages VALUES (NULL, 1, ?, ?)", row)
            .unwrap();
    }
    database
}

/// The times of the messages, each of which must be whole.
fn whole_times(bag: &mut Bag, length: usize) -> Vec<u64> {
    let records = everything(bag);
    assert!(records.iter().all(|r| r.cdr == payload(r.time, length)));
    records.iter().map(|record| record.time).collect()
}

#[test]
#[ignore = "needs the public data sets"]
fn every_public_bag_gives_the_messages_that_it_declares() {
    let folder = crate::test_data::path("bags");
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let files = || fs::read_dir(&path).unwrap().count();
        let (before, mut bag) = (files(), Bag::open(&path).unwrap());
        let metadata = fs::read_to_string(path.join("metadata.yaml")).unwrap();
        let metadata: yaml_serde::Value = yaml_serde::from_str(&metadata).unwrap();
        let topics = &metadata["rosbag2_bagfile_information"]["topics_with_message_count"];
        let counts = topics.as_sequence().into_iter().flatten();
        let declared: u64 = counts.map(|t| t["message_count"].as_u64().unwrap()).sum();
        let records = everything(&mut bag);
        assert_eq!(records.len() as u64, declared, "{path:?}");
        assert!(
            records.iter().all(|r| r.cdr.starts_with(&[0, 1])),
            "{path:?}"
        );
        assert!(bag.damage.warnings.is_empty(), "{:?}", bag.damage);
        assert_eq!(files(), before, "{path:?}");
    }
}

#[test]
fn messages_come_in_order_of_time_across_chunks() {
    let folder = tempfile::tempdir().unwrap();
    let path = mcap_file(folder.path(), &[5, 1, 9, 3, 2, 8, 4, 7, 6], 400_000, false);
    let mut bag = Bag::open(&path).unwrap();
    assert_eq!(whole_times(&mut bag, 400_000), Vec::from_iter(1..=9));
    let part = bag.list(&Selection::from([("/a".to_owned(), 3..6)]), |_, _| ());
    assert_eq!(
        Vec::from_iter(part.unwrap().iter().map(|e| e.time)),
        [3, 4, 5]
    );
}

#[test]
fn messages_are_fetched_in_any_order_even_past_what_the_cache_holds() {
    let folder = tempfile::tempdir().unwrap();
    let path = mcap_file(folder.path(), &Vec::from_iter(0..120), 400_000, false);
    let mut bag = Bag::open(&path).unwrap();
    let everything = Selection::from([("/a".to_owned(), 0..u64::MAX)]);
    let mut entries = bag.list(&everything, |_, _| ()).unwrap();
    entries.sort_by_key(|entry| entry.time % 3);
    entries.extend_from_within(..5);
    for (entry, record) in entries.iter().zip(bag.fetch(entries.iter())) {
        assert!(record.unwrap().cdr == payload(entry.time, 400_000));
    }
}

#[test]
fn a_cut_off_mcap_gives_each_whole_message() {
    let folder = tempfile::tempdir().unwrap();
    let path = mcap_file(folder.path(), &Vec::from_iter(0..20), 100_000, false);
    let whole = fs::read(&path).unwrap();
    for kept in [1, 3, 12, 19] {
        fs::write(&path, &whole[..kept * 100_000 + 50_000]).unwrap();
        let mut bag = Bag::open(&path).unwrap();
        assert_eq!(
            whole_times(&mut bag, 100_000),
            Vec::from_iter(0..kept as u64)
        );
        assert!(bag.damage.warnings[0].contains("cut off"));
        assert_eq!(bag.damage.corrupt, 0);
    }
}

#[test]
fn a_corrupt_chunk_costs_only_its_own_messages() {
    for compress in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let path = mcap_file(folder.path(), &[0, 1, 2], 1_100_000, compress);
        let mut bytes = fs::read(&path).unwrap();
        bytes[1_600_000] ^= 1;
        fs::write(&path, bytes).unwrap();
        let mut bag = Bag::open(&path).unwrap();
        assert_eq!(whole_times(&mut bag, 1_100_000), [0, 2]);
        assert_eq!(bag.damage.corrupt, 1);
    }
}

#[test]
fn a_cut_off_database_gives_whole_messages_only() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("what? 100% #1.db3");
    drop(sqlite_file(&path, 20_000, ""));
    let whole = fs::read(&path).unwrap();
    for length in (400_000..430_000).step_by(3_000).chain([409_600]) {
        fs::write(&path, &whole[..length]).unwrap();
        let mut bag = Bag::open(&path).unwrap();
        let times = whole_times(&mut bag, 20_000);
        assert!(times.len() >= length / 20_480 - 2, "{length}: {times:?}");
        assert!(bag.damage.warnings[0].contains("cut off"));
    }
}

#[test]
fn a_bad_page_costs_only_its_own_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bag.db3");
    drop(sqlite_file(&path, 1000, ""));
    let mut bytes = fs::read(&path).unwrap();
    bytes[6 * 4096..7 * 4096].fill(0xff);
    fs::write(&path, bytes).unwrap();
    let mut bag = Bag::open(&path).unwrap();
    assert_eq!(whole_times(&mut bag, 1000).len(), 36);
    assert_eq!(bag.damage.corrupt, 1);
}

#[test]
fn messages_that_a_crash_left_in_the_journal_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let _recorder = sqlite_file(
        &folder.path().join("bag_0.db3"),
        1000,
        "PRAGMA journal_mode = WAL;",
    );
    let files = || {
        let entries = fs::read_dir(folder.path()).unwrap();
        Vec::from_iter(entries.map(|entry| fs::read(entry.unwrap().path()).unwrap()))
    };
    let before = files();
    let mut bag = Bag::open(folder.path()).unwrap();
    assert_eq!(whole_times(&mut bag, 1000), Vec::from_iter(0..40));
    assert!(files() == before);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn changed_bytes_never_change_a_message(
        compress: bool,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = mcap_file(folder.path(), &[0, 1, 2], 40, compress);
        let mut bytes = fs::read(&path).unwrap();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        fs::write(&path, bytes).unwrap();
        if let Ok(mut bag) = Bag::open(&path) {
            prop_assert!(whole_times(&mut bag, 40).len() <= 3);
        }
    }
}
