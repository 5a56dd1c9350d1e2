use super::comparison::Output;
use super::*;
use crate::gpu::{Device, testing};

#[test]
fn each_case_has_values_to_compare() {
    for case in CASES {
        for output in (case.run)(&Device::reference(), case.parameters).unwrap() {
            let finite = Vec::from_iter(output.values.iter().filter(|value| value.is_finite()));
            assert!(4 * finite.len() > output.values.len(), "{}", case.name);
            assert!(
                finite.iter().any(|value| *value != finite[0]),
                "{}",
                case.name
            );
        }
    }
}

#[test]
fn the_device_passes_every_case() {
    let device = testing::device();
    for case in CASES {
        assert_eq!(case.difference(&device).unwrap(), None, "{}", case.name);
    }
}

#[test]
fn one_bit_fails_an_exact_output_and_only_many_errors_an_inexact_one() {
    let spoilt = |count: usize, by: f32| {
        let values = (0..100).map(move |i| if i < count { 1.0 + by } else { 1.0 });
        Output::exact("depth", values.chain([f32::NAN, f32::INFINITY]))
    };
    let sound = spoilt(0, 0.0);
    assert_eq!(sound.difference(&sound), None);
    assert!(
        spoilt(1, f32::EPSILON)
            .difference(&sound)
            .unwrap()
            .starts_with("1 of 102 values of depth")
    );
    assert!(spoilt(1, f32::NAN).within(9.0).difference(&sound).is_some());
    assert_eq!(spoilt(99, 0.1).within(0.2).difference(&sound), None);
    assert_eq!(
        spoilt(2, 5.0).nearly_all_within(0.2).difference(&sound),
        None
    );
    assert!(
        spoilt(3, 5.0)
            .nearly_all_within(0.2)
            .difference(&sound)
            .is_some()
    );
    assert!(
        Output::of::<f32>("depth", None)
            .difference(&sound)
            .is_some()
    );
}
