//! YAML and OpenCV's XML, as one kind of tree.

use nalgebra::{Isometry3, Matrix3x4};
use yaml_serde::{Mapping, Value};

use super::entries::{exactly, whole};
use crate::camera::rotation;
use crate::files::without_yaml_markers;

/// OpenCV also reads `name:value` without a space, and ORB-SLAM's own samples have that.
pub(super) fn from_yaml(text: &str) -> Result<Value, String> {
    let spaced = |line: &str| match line.split_once(':') {
        Some((name, value)) if !name.contains(['#', '"', '\'', '[', '{']) => {
            format!("{name}: {value}")
        }
        _ => line.to_owned(),
    };
    let lines = Vec::from_iter(without_yaml_markers(text).lines().map(spaced));
    yaml_serde::from_str(&lines.join("\n")).map_err(|error| format!("as YAML: {error}"))
}

/// An element becomes a mapping of its children, or else the list of its words.
pub(super) fn from_xml(text: &str) -> Result<Value, String> {
    fn convert(element: roxmltree::Node<'_, '_>) -> Value {
        let children = element.children().filter(roxmltree::Node::is_element);
        let entries =
            Mapping::from_iter(children.map(|c| (c.tag_name().name().into(), convert(c))));
        let texts = element.children().filter(roxmltree::Node::is_text);
        let words = texts.flat_map(|text| text.text().unwrap_or_default().split_whitespace());
        match entries.is_empty() {
            true => words.map(|word| word.trim_matches('"')).collect(),
            false => entries.into(),
        }
    }
    // The parser recurses, so that deep nesting could overflow the stack.
    const MOST_TAGS: usize = 1000;
    if text.matches('<').count() > MOST_TAGS {
        return Err(format!("as XML, it has over {MOST_TAGS} tags"));
    }
    // The declaration says nothing that is needed, and would have to come first.
    let parts = text
        .split_once("<?")
        .and_then(|(before, rest)| Some((before, rest.split_once("?>")?.1)));
    let text = parts.map_or(text.to_owned(), |(before, after)| [before, after].concat());
    let document = roxmltree::Document::parse(&text);
    Ok(convert(
        document
            .map_err(|error| format!("as XML: {error}"))?
            .root_element(),
    ))
}

/// A mapping whose keys may be in any letter case, and with or without underscores.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(pub(super) &'a Value);

impl Node<'_> {
    pub(super) fn get(self, name: &str) -> Result<Self, String> {
        let letters = |text: &str| text.replace('_', "").to_lowercase();
        let (mut entries, wanted) = (self.0.as_mapping().into_iter().flatten(), letters(name));
        entries
            .find(|(key, _)| key.as_str().is_some_and(|key| letters(key) == wanted))
            .map(|(_, value)| Self(value))
            .ok_or_else(|| format!("`{name}` is missing"))
    }

    pub(super) fn has(self, name: &str) -> bool {
        self.get(name).is_ok()
    }

    /// The first of `names` that it has.
    pub(super) fn any<'n>(self, names: &[&'n str]) -> Option<&'n str> {
        names.iter().copied().find(|name| self.has(name))
    }

    pub(super) fn text(self, name: &str) -> Option<String> {
        Some(
            items(self.get(name).ok()?.0)
                .first()?
                .as_str()?
                .to_lowercase(),
        )
    }

    /// A number, a list, a list of rows, or a matrix with `data`.
    pub(super) fn numbers(self, name: &str) -> Result<Vec<f64>, String> {
        let entry = self.get(name)?;
        let values = items(entry.get("data").unwrap_or(entry).0)
            .iter()
            .flat_map(items);
        values
            .map(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok()))
            .collect::<Option<_>>()
            .ok_or_else(|| format!("`{name}` holds something that is not a number"))
    }

    pub(super) fn array<const N: usize>(self, name: &str) -> Result<[f64; N], String> {
        exactly(name, &self.numbers(name)?)
    }

    pub(super) fn number(self, name: &str) -> Result<f64, String> {
        Ok(self.array::<1>(name)?[0])
    }

    /// [`number`](Self::number), or zero if it is absent.
    pub(super) fn number_or_zero(self, name: &str) -> Result<f64, String> {
        if self.has(name) {
            self.number(name)
        } else {
            Ok(0.0)
        }
    }

    pub(super) fn count(self, name: &str) -> Result<usize, String> {
        whole(name, self.number(name)?)
    }

    /// A 4x4 matrix, or its upper three rows.
    pub(super) fn pose(self, name: &str) -> Result<Isometry3<f64>, String> {
        let numbers = self.numbers(name)?;
        let upper = numbers
            .strip_suffix(&[0.0, 0.0, 0.0, 1.0])
            .filter(|upper| upper.len() == 12);
        let matrix = <[f64; 12]>::try_from(upper.unwrap_or(&numbers)).ok();
        let pose = matrix
            .map(|rows| Matrix3x4::from_row_slice(&rows))
            .and_then(|matrix| {
                let turn = rotation(matrix.fixed_columns::<3>(0).into_owned())?;
                let shift =
                    Some(matrix.column(3).into_owned()).filter(|shift| shift.norm().is_finite())?;
                Some(Isometry3::from_parts(shift.into(), turn.into()))
            });
        pose.ok_or_else(|| format!("`{name}` is not a rotation and a translation, row by row"))
    }
}

fn items(value: &Value) -> &[Value] {
    value
        .as_sequence()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}
