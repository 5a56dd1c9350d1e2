use std::sync::LazyLock;

use super::*;
use crate::messages::{FrameStats, ImageMessage, Message};
use crate::nodes::simulated_tof::SimulatedTof;
use crate::params::resolve;
use crate::scene::{Motion, TofSimulator};
use crate::stream::Wanted;
use crate::stream::testing::{MS, Node, header};

static SIMULATOR: LazyLock<TofSimulator> = LazyLock::new(|| TofSimulator::new(Motion::Still, 0));
static PACKET: LazyLock<Vec<u8>> = LazyLock::new(|| SIMULATOR.packet(0.0));

fn send_calibration(node: &mut Node<TofProcessor>, p0_tables: &[u8], ir_parameters: &[u8]) {
    let header = header(0);
    node.send(
        "calibration",
        &TofCalibration {
            header,
            p0_tables,
            ir_parameters,
        },
    );
}

fn send_packet(node: &mut Node<TofProcessor>, sequence: u32, data: &[u8]) {
    node.wait(200);
    let header = header(node.now.as_millis() as i64 * MS);
    node.send(
        "packets",
        &TofPacket {
            header,
            sequence,
            data,
        },
    );
}

fn calibrated() -> Node<TofProcessor> {
    let mut node = Node::new("");
    send_calibration(&mut node, &SIMULATOR.p0_tables, &SIMULATOR.ir_parameters);
    node
}

/// The outputs, and the level frame on TF.
fn offered() -> usize {
    OUTPUTS.len() + DepthTopics::offered().count() + FLOOR_TOPICS.len() + 1
}

#[test]
fn the_simulated_driver_gives_every_output() {
    let mut node = Node::<TofProcessor>::new("");
    let wanted = Wanted::from(SimulatedTof::TOPICS);
    let mut outbox = Outbox::new(&wanted);
    SimulatedTof::new(Motion::Still, 0).put(&mut outbox, &header(7 * MS), 0.0);
    for message in outbox.into_messages() {
        let input = node.input(message.topic.name);
        node.synchroniser
            .receive(input, message.into_cdr(), node.now);
    }
    let outputs = node.outputs();
    assert_eq!(outputs.len(), offered());
    let depth = ImageMessage::from_cdr(&outputs["depth/image"]).unwrap();
    assert_eq!(depth.header, header(7 * MS));
    let metres: Vec<f32> = bytemuck::pod_collect_to_vec(depth.data);
    assert!((metres[400 * 512 + 100] - SIMULATOR.true_depth(0.0)[(100, 400)]).abs() < 0.03);
    assert!(FrameStats::from_cdr(&outputs["stats"]).unwrap().density > 0.9);
    assert_eq!(node.diagnoses(), []);
}

#[test]
fn camera_info_follows_the_mirror_while_running() {
    let mut node = calibrated();
    node.wanted = Wanted::from([DEPTH_INFO]);
    for (exact, cx, p2) in [(false, 252.0, 0.003), (true, 259.0, -0.003)] {
        let settings = resolve(&format!("exact_reference:={exact}")).unwrap();
        node.worker.configure(settings).unwrap();
        send_packet(&mut node, 0, &PACKET);
        let info = CameraInfo::from_cdr(&node.outputs()["depth/camera_info"]).unwrap();
        assert_eq!((info.k[2], info.p[2], info.d[3] as f32), (cx, cx, p2));
    }
}

#[test]
fn bad_input_is_named_and_the_next_good_packet_works() {
    let mut node = Node::new("");
    send_packet(&mut node, 0, &PACKET);
    assert!(node.work().is_none());
    node.wait(4000);
    assert!(
        node.diagnoses()
            .iter()
            .any(|d| d.message.contains("calibration"))
    );

    let (tables, lens) = (&SIMULATOR.p0_tables[..], &SIMULATOR.ir_parameters[..]);
    for (tables, lens, packet, code, cause) in [
        (
            tables,
            lens,
            &PACKET[..1000],
            "bad_packet",
            "packets: the packet has 1000 bytes",
        ),
        (
            &tables[..9],
            lens,
            &PACKET,
            "bad_calibration",
            "calibration: the P0 tables have 9",
        ),
        (
            tables,
            &[0; 92],
            &PACKET,
            "bad_calibration",
            "impossible lens: fx",
        ),
    ] {
        send_calibration(&mut node, tables, lens);
        for _ in 0..2 {
            send_packet(&mut node, 0, packet);
            assert!(node.outputs().is_empty());
        }
        assert!(node.diagnosis(code).contains(cause), "{cause}");
    }
    send_calibration(&mut node, tables, lens);
    send_packet(&mut node, 0, &PACKET);
    assert_eq!(node.outputs().len(), offered());

    send_packet(&mut node, 1, &vec![0; PACKET.len()]);
    node.work();
    assert!(node.diagnosis("no_depth").contains("0.00%"));
}

#[test]
fn gaps_count_as_missing_but_our_own_drops_and_restarts_do_not() {
    let mut node = calibrated();
    node.wanted = Wanted::from([DEPTH_INFO]);
    let batches: [(&[u32], u64); 6] = [
        (&[u32::MAX - 1], 0),
        (&[1], 2),
        (&[2, 3, 4], 2),
        (&[5, 9], 5),
        (&[0], 5),
        (&[1], 5),
    ];
    for (sequences, missing) in batches {
        for &sequence in sequences {
            send_packet(&mut node, sequence, &PACKET);
        }
        let stats = node.work().unwrap().stats.unwrap();
        assert_eq!(stats.missing_packets, missing, "{sequences:?}");
    }
    assert!(node.diagnosis("missing_packets").contains("skip 3"));
}
