//! The report on one pair.

use maud::{Markup, html};

use crate::cli::log;
use crate::cli::provenance::Provenance;
use crate::cli::report::{self, Finding, Snapshot};
use crate::depth::floor::{Floor, FloorFrame, FloorSettings, Situation};
use crate::image::RawImage;
use crate::messages::Header;
use crate::nodes::floor;
use crate::nodes::stereo::diagnoses_of;
use crate::stereo::{Outputs, Stereo, StereoError, StereoFrame, StereoInput};

/// Matches the pair again, since only the page has a use for its floor.
pub(super) fn find_floor(
    stereo: &mut Stereo,
    [left, right]: [RawImage<'_>; 2],
    settings: &FloorSettings,
) -> Result<Option<FloorFrame>, StereoError> {
    let mut floor = Floor::default();
    floor.request(settings, Situation::default());
    stereo.process_for(
        StereoInput::new(left, right),
        Outputs::COUNTS,
        vec![&mut floor],
    )?;
    Ok(floor.take())
}

pub(super) fn body(
    frame: StereoFrame,
    floor: Option<FloorFrame>,
    made_by: &Provenance,
    fails: bool,
) -> Markup {
    let diagnoses = diagnoses_of(&frame)
        .into_iter()
        .chain(log::parameter_warnings());
    let findings = Vec::from_iter(diagnoses.map(|diagnosis| Finding {
        diagnosis,
        at: None,
    }));
    let failure = fails.then_some("the depth would be wrong, so there is none");
    let percent = frame
        .counts
        .as_ref()
        .map_or(0.0, |counts| 100.0 * counts.density());
    let outcome = format!(
        "{percent:.1}% of the {} pixels have a disparity.",
        frame.size
    );

    let (first, last) = frame.searched.clone().into_inner();
    let mut facts = vec![("disparities searched", format!("{first} to {last} px"))];
    if let Some(rig) = frame.rig {
        facts.push(("focal length", format!("{:.1} px", rig.focal())));
        facts.push(("baseline", format!("{:.4} m", rig.baseline)));
    }
    let offset = frame.health.alignment.map(|alignment| alignment.offset);
    facts.extend(offset.map(|pixels| ("vertical offset", format!("{pixels:.2} px"))));
    let pose = floor.as_ref().and_then(|floor| floor.pose);
    let figures = pose.iter().flat_map(floor::figures);
    facts.extend(
        figures.map(|figure| (figure.name, format!("{:.2} {}", figure.value, figure.unit))),
    );

    let scan =
        |floor: &FloorFrame| floor::scan(floor, &Header::default(), floor.free_space.clone());
    let snapshot = Snapshot {
        image: frame.left_rect_color,
        depth: frame.depth,
        disparity: frame.disparity_color,
        status: frame.status,
        confidence: frame.confidence,
        error: None,
        pair: [frame.left_rect, frame.right_rect],
        is_vertical: frame.rig.is_some_and(|rig| rig.vertical),
        free_space: floor.as_ref().map(scan),
        obstacles: floor.map(|floor| floor.obstacles).unwrap_or_default(),
        has_floor: pose.is_some(),
    };
    html! {
        (report::verdict(failure, &Vec::from_iter(Finding::grave(&findings)), &outcome))
        (report::findings(&findings))
        h2 { "The pair" }
        (snapshot.thinned())
        h2 { "Figures" }
        (report::facts(facts))
        h2 { "Made with" }
        (report::provenance(made_by))
    }
}
