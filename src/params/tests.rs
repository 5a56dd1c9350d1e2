use super::*;

choice! {
    enum Pace {
        Slow = "slow",
        Quick = "quick",
    }
}

parameters! {
    struct Inner {
        /// How fast.
        pace: Pace = Pace::Slow;
        /// Steps
        /// taken.
        steps: usize = 16, 16..=64 step 16;
        /// Gain.
        gain: f64 = 1.0, -2.0..=2.0, start_only;
    }
}

impl Rules for Inner {
    fn baseline(given: &Self) -> Self {
        let steps = if given.pace == Pace::Quick { 48 } else { 16 };
        Self {
            steps,
            ..Self::default()
        }
    }
}

parameters! {
    struct Outer {
        /// Label.
        label: String = String::new(), start_only;
    }
    nested {
        inner: Inner = "inner_";
    }
}

impl Rules for Outer {}

fn resolve(pairs: &[(&str, &str)]) -> Result<Outer, ParameterError> {
    let pairs = pairs
        .iter()
        .map(|(name, value)| (name.to_string(), Value::parse(value)));
    Outer::resolve(&pairs.collect())
}

#[test]
fn an_explicit_value_beats_the_preset() {
    assert_eq!(resolve(&[("inner_pace", "Quick")]).unwrap().inner.steps, 48);
    let explicit = resolve(&[("inner_pace", "quick"), ("inner_steps", "16")]).unwrap();
    assert_eq!(explicit.get("inner_steps"), Some(Value::Integer(16)));
}

#[test]
fn numbers_convert_when_nothing_is_lost() {
    let settings =
        resolve(&[("inner_gain", "2"), ("inner_steps", "32.0"), ("label", "0")]).unwrap();
    assert_eq!((settings.inner.gain, settings.inner.steps), (2.0, 32));
    assert_eq!(settings.label, "0");
}

#[test]
fn a_refusal_names_the_parameter_and_what_it_takes() {
    for value in ["80", "24", "16.5", "many", "-16"] {
        assert_eq!(
            resolve(&[("inner_steps", value)]).unwrap_err().to_string(),
            format!(
                "parameter `inner_steps`: got `{value}`, expected a whole number from 16 to 64 in \
                 steps of 16"
            )
        );
    }
    assert!(resolve(&[("inner_gain", ".nan")]).is_err());
}

#[test]
fn settings_made_by_hand_are_checked_too() {
    let mut settings = Outer::default();
    assert_eq!(settings.validate(), Ok(()));
    settings.inner.gain = f64::NAN;
    assert!(settings.validate().is_err());
}

#[test]
fn specs_carry_the_rows() {
    let specs = Outer::specs();
    assert_eq!(
        check_name(&specs, "inner_steps").unwrap().meaning,
        "Steps taken."
    );
    assert!(check_name(&specs, "inner_gain").unwrap().start_only);
    assert_eq!(
        check_name(&specs, "iner_gian").unwrap_err().to_string(),
        "unknown parameter `iner_gian`; did you mean `inner_gain`?"
    );
}
