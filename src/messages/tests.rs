use proptest::prelude::*;

use super::*;
use crate::image::{Image, Size};

fn header() -> Header {
    Header {
        stamp: Time { sec: 1, nanosec: 2 },
        frame_id: "a".to_owned(),
    }
}

#[test]
fn an_image_has_the_bytes_that_ros_gives_it() {
    let image = Image::filled(Size::new(2, 1), 9_u8);
    let expected = b"\0\x01\0\0\x01\0\0\0\x02\0\0\0\x02\0\0\0a\0\0\0\x01\0\0\0\x02\0\0\0\
                     \x06\0\0\0mono8\0\0\0\x02\0\0\0\x02\0\0\0\x09\x09";
    assert_eq!(ImageMessage::new(header(), &image).to_cdr(), expected);
    assert_eq!(ImageMessage::from_cdr(expected).unwrap().data, [9, 9]);
    assert_eq!(Header::from_cdr(expected).unwrap(), header());
}

#[test]
fn big_endian_messages_are_read() {
    let cdr = b"\0\0\0\0\0\0\0\x01\0\0\0\x02\0\0\0\x02a\0";
    assert_eq!(Header::from_cdr(cdr).unwrap(), header());
}

#[test]
fn nanoseconds_past_a_second_carry_over() {
    let stamp = Time {
        sec: 1,
        nanosec: 2_500_000_000,
    };
    assert_eq!(stamp.to_string(), "3.500000000");
}

#[test]
fn a_schema_holds_each_nested_type_once() {
    let schema = schema(DisparityImage::TYPE).unwrap();
    let nested: Vec<_> = schema
        .lines()
        .filter_map(|line| line.strip_prefix("MSG: "))
        .collect();
    let expected = [
        "std_msgs/Header",
        "sensor_msgs/Image",
        "sensor_msgs/RegionOfInterest",
        "builtin_interfaces/Time",
    ];
    assert_eq!(nested, expected);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_length_that_lies_is_refused(length in 1000_u32.., field in 0_usize..2) {
        let mut cdr = CameraInfo { header: header(), ..CameraInfo::default() }.to_cdr();
        let offset = [12, 36][field]; // The lengths of `frame_id` and `d`.
        cdr[offset..][..4].copy_from_slice(&length.to_le_bytes());
        prop_assert!(CameraInfo::from_cdr(&cdr).is_err());
    }
}
