"""The method itself: Section 3 of the paper, equation by equation."""

import copy

import pytest
import torch

from lib.config.loader import experiments_dir, load_config
from lib.config.schema import PattConfig
from lib.models.heads.losses import box_losses, corners
from lib.models.network import build_network
from lib.models.patt.predictor import PlainLevels, RotaryAttention, build_predictor, select_levels
from lib.train.actors import patt
from lib.train.actors.base import predict
from lib.train.actors.ostrack import OSTrackActor, keep_rate
from tests.models.small import small_head

peak_box = small_head().peak_box
OVERLAYS = sorted(path.stem for path in (experiments_dir() / "patt" / "ablations").glob("*.yaml"))
ABLATIONS = [name for name in OVERLAYS if not name.startswith("future_")]  # those change the batch, not the loss


@pytest.fixture
def make_actor(tiny_config):
    def make(*overrides, overlay=""):
        cfg = load_config("patt", f"{tiny_config}{overlay}", ["TRAIN.DROP_PATH_RATE=0", *overrides])
        torch.manual_seed(0)
        return patt.PattActor(build_network(cfg, pretrained=False), cfg).train()

    return make


@pytest.fixture
def batch():
    generator = torch.Generator().manual_seed(1)
    return {
        "template_images": torch.randn(6, 4, 3, 32, 32, generator=generator),
        "template_anno": torch.tensor([0.25, 0.25, 0.5, 0.5]).repeat(6, 4, 1),
        "search_images": torch.randn(1, 4, 3, 64, 64, generator=generator),
        "search_anno": 0.2 + 0.3 * torch.rand(1, 4, 4, generator=generator),
        "epoch": 1,
    }


def with_new_slots(batch, slots):
    images = batch["template_images"].clone()
    images[slots] += 1
    return batch | {"template_images": images}


def outputs(actor, batch):
    """The student's and the teacher's predictions, as the actor itself computed them."""
    seen = {}
    hooks = [
        net.register_forward_hook(lambda _module, _inputs, output, name=name: seen.update({name: output}))
        for name, net in (("student", actor.net), ("teacher", actor.teacher.net))
    ]
    actor(batch)
    for hook in hooks:
        hook.remove()
    return seen["student"], seen["teacher"]


def gradients(actor, batch):
    actor(batch)[0].backward()
    return {name: parameter.grad for name, parameter in actor.net.named_parameters()}


def test_eq8_is_the_mean_absolute_error_of_each_sample():
    predicted = torch.tensor([[[1.0, 2.0], [3.0, 4.0]], [[0.0, 0.0], [0.0, 0.0]]], requires_grad=True)
    target = torch.tensor([[[2.0, 0.0], [3.0, 9.0]], [[1.0, -1.0], [1.0, -1.0]]], requires_grad=True)
    loss = patt.prediction_loss(predicted, target)
    assert loss.tolist() == [(1 + 2 + 0 + 5) / 4, 1.0]
    loss.sum().backward()
    assert target.grad is None


def test_levels_are_normalised_one_by_one_and_stacked_shallow_first():
    stacked = PlainLevels()([torch.tensor([[[1.0, 3.0]]]), torch.tensor([[[50.0, 10.0]]])])
    assert stacked.flatten().tolist() == pytest.approx([-1, 1, 1, -1], abs=1e-5)


@pytest.mark.parametrize("group", [7, 10_000])
def test_eq9_moves_weights_and_batch_norm_statistics(make_actor, monkeypatch, group):
    monkeypatch.setattr("lib.models.patt.teacher.GROUP", group)
    actor = make_actor("PATT.EMA_DECAY=0.75")
    for net, value in ((actor.teacher.net, 2), (actor.net, 6)):
        for tensor in net.state_dict().values():
            tensor.fill_(value)
    actor.after_step()
    averaged = {key: value for key, value in actor.teacher.net.state_dict().items() if value.is_floating_point()}
    assert any("running_var" in key for key in averaged)
    assert all((value == 0.75 * 2 + 0.25 * 6).all() for value in averaged.values())
    actor.after_step(torch.tensor(0.0))
    assert all((value == 3).all() for value in averaged.values())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        # advantages: 0.04 / 0.1, saturated, negative, none; qualities: 0.8, 0.9, 0.5, 0
        ({}, [0.4 * 0.8, 0.9, 0, 0]),
        ({"GAMMA": 0}, [0.4, 1, 0, 0]),
        ({"WEIGHT": "quality"}, [0.8, 0.9, 0.5, 0]),
        ({"WEIGHT": "uniform"}, [1, 1, 1, 1]),
        ({"WEIGHT": "uniform", "UNIFORM_WEIGHT": 0.25}, [0.25] * 4),
    ],
)
def test_eq10(settings, expected):
    student = torch.tensor([0.60, 0.20, 0.70, 0.0], requires_grad=True)
    teacher = torch.tensor([0.64, 0.81, 0.25, 0.0], requires_grad=True)
    weight = patt.reliability_weight(student, teacher, PattConfig(**settings))
    assert weight.tolist() == pytest.approx(expected, abs=1e-6)
    assert not weight.requires_grad


def test_eq11_averages_over_the_whole_batch(make_actor, batch, monkeypatch):
    tracking = make_actor(overlay="+student_only")(batch)[0].item()
    monkeypatch.setattr(patt, "reliability_weight", lambda *_: torch.tensor([0.5, 0.0, 1.0, 0.0]))
    monkeypatch.setattr(patt, "prediction_loss", lambda predicted, _: torch.full((len(predicted),), 2.0))
    loss, stats = make_actor()(batch)
    assert loss.item() == pytest.approx(tracking + 3 * (0.5 * 2 + 1.0 * 2) / 4)
    assert (stats["Teacher/w"], stats["Teacher/w_above_0"]) == (0.375, 0.5)


def test_w_compares_the_two_branches_own_peaks(make_actor, batch):
    actor = make_actor("TRAIN.BOX_LOSS_AT=true_cell", "PATT.TAU=1")
    truth = batch["search_anno"][0]
    truth = torch.cat([truth[:, :2], truth[:, :2] + truth[:, 2:]], dim=1)
    student_iou, teacher_iou = (box_losses(peak_box(branch), truth)[2] for branch in outputs(actor, batch))
    expected = ((teacher_iou - student_iou).clamp(0, 1) * teacher_iou.sqrt()).mean().item()
    assert expected > 0
    assert actor(batch)[1]["Teacher/w"] == pytest.approx(expected)


@pytest.mark.parametrize("weights", [[0.5, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 0.0]])
def test_skipping_samples_without_weight_changes_nothing(make_actor, batch, weights):
    actor, weight = make_actor(), torch.tensor(weights)
    student, teacher = outputs(actor, batch)
    whole = (weight * patt.prediction_loss(actor.predictor(student.levels), PlainLevels()(teacher.levels))).sum()
    skipping = actor.weighted_transfer(student, teacher, weight).sum()
    parameters = [*actor.predictor.parameters(), actor.net.backbone.search_positions]
    torch.testing.assert_close(
        torch.autograd.grad(skipping, parameters, retain_graph=True), torch.autograd.grad(whole, parameters)
    )


def test_no_gradient_reaches_the_teacher(make_actor, batch):
    actor = make_actor("PATT.WEIGHT=uniform")
    before = copy.deepcopy(actor.teacher.state_dict())
    actor(batch)[0].backward()
    assert all(parameter.grad is None for parameter in actor.teacher.parameters())
    assert all(parameter.grad.abs().sum() > 0 for parameter in actor.predictor.parameters())
    assert not any(module.training for module in actor.teacher.modules())
    torch.testing.assert_close(actor.teacher.state_dict(), before, rtol=0, atol=0)


def test_the_transfer_trains_the_encoder_but_not_through_w(make_actor, batch):
    """The head affects the transfer term through w alone, so its gradient must be the student-only one."""
    alone, full = gradients(make_actor(overlay="+student_only"), batch), gradients(make_actor("PATT.TAU=1"), batch)
    assert all(torch.equal(full[name], alone[name]) for name in full if name.startswith("box_head"))
    assert not torch.allclose(full["backbone.search_positions"], alone["backbone.search_positions"])


def test_during_the_warm_up_the_transfer_trains_only_the_predictor(make_actor, batch):
    alone, settings = (
        gradients(make_actor(overlay="+student_only"), batch),
        ("PATT.WEIGHT=uniform", "PATT.WARMUP_EPOCHS=1"),
    )
    torch.testing.assert_close(gradients(actor := make_actor(*settings), batch), alone)
    assert actor.predictor.out.weight.grad.any()
    later = gradients(make_actor(*settings), batch | {"epoch": 2})
    assert not torch.allclose(later["backbone.search_positions"], alone["backbone.search_positions"])


@pytest.mark.parametrize("overlay", ["+direct_matching", "+output_imitation"])
def test_the_warm_up_delays_a_transfer_that_has_no_predictor(make_actor, batch, overlay):
    warming = make_actor("PATT.WEIGHT=uniform", "PATT.WARMUP_EPOCHS=1", overlay=overlay)
    torch.testing.assert_close(gradients(warming, batch), gradients(make_actor(overlay="+student_only"), batch))


def test_lambda_0_gives_the_student_only_gradients(make_actor, batch):
    alone = gradients(make_actor(overlay="+student_only"), batch)
    torch.testing.assert_close(gradients(make_actor("PATT.LAMBDA=0", "PATT.WEIGHT=uniform"), batch), alone)


@pytest.mark.parametrize(
    ("overlay", "teacher_sees"),
    [("", [0, 1, 4, 5]), ("+past_only_teacher", [0, 1, 2, 3]), ("+past_current_teacher", [0, 1, 2, 4])],
)
def test_each_branch_sees_its_own_slots_and_no_others(make_actor, batch, overlay, teacher_sees):
    actor = make_actor(overlay=overlay)
    student, teacher = outputs(actor, batch)
    for slot in range(6):
        new_student, new_teacher = outputs(actor, with_new_slots(batch, [slot]))
        assert torch.equal(new_student.score, student.score) == (slot >= 4)
        assert torch.equal(new_teacher.levels[-1], teacher.levels[-1]) == (slot not in teacher_sees)


def test_with_two_slots_the_teacher_sees_only_privileged_ones():
    assert patt.teacher_slots(PattConfig(), 2) == [2, 3]


def test_samples_of_a_batch_do_not_mix(make_actor, batch):
    net = make_actor().net.eval()
    last = {key: value[:, 3:] for key, value in batch.items() if key != "epoch"}
    torch.testing.assert_close(predict(net, batch, [0, 1, 2, 3]).size[3:], predict(net, last, [0, 1, 2, 3]).size)


def test_levels():
    assert select_levels(PattConfig(), 24) == [5, 11, 17, 23]
    assert select_levels(load_config("patt", "vitb_256+last_layer").PATT, 24) == [23]
    assert select_levels(load_config("patt", "vitb_256+all_layers").PATT, 24) == list(range(24))


@pytest.mark.parametrize(
    ("name", "width", "depth", "millions"), [("vitb_256", 512, 24, 23.3), ("vitl_256", 768, 40, 25.1)]
)
def test_the_predictor_has_the_size_of_table_1(name, width, depth, millions):
    with torch.device("meta"):
        predictor = build_predictor(load_config("patt", name), width, depth)
    assert round(sum(parameter.numel() for parameter in predictor.parameters()) / 1e6, 1) == millions


def test_rotary_attention_depends_on_relative_position_alone():
    attention = RotaryAttention(width=8, heads=1, grid=4)
    query, key = (attention.rotate(torch.randn(8).expand(16, 8)) for _ in range(2))
    logits = (query @ key.T).view(4, 4, 4, 4)  # query row, query column, key row, key column
    torch.testing.assert_close(logits[0, 0, 1, 2], logits[2, 1, 3, 3])
    assert not torch.isclose(logits[0, 0, 1, 2], logits[0, 0, 2, 1])


def test_student_only_builds_no_teacher_or_predictor(make_actor):
    assert all(key.startswith("net.") for key in make_actor(overlay="+student_only").state_dict())


def test_direct_matching_compares_the_features_themselves(make_actor, batch):
    actor = make_actor("PATT.WEIGHT=uniform", overlay="+direct_matching")
    student, teacher = outputs(actor, batch)
    expected = (PlainLevels()(student.levels) - PlainLevels()(teacher.levels)).abs().mean()
    assert not list(actor.predictor.parameters())
    assert actor(batch)[1]["Loss/transfer"] == pytest.approx(expected.item())


def test_output_imitation_compares_the_boxes(make_actor, batch):
    actor = make_actor("PATT.WEIGHT=uniform", overlay="+output_imitation")
    student, teacher = outputs(actor, batch)
    giou, l1, _ = box_losses(peak_box(student), corners(peak_box(teacher)))
    assert not list(actor.predictor.parameters())
    assert actor(batch)[1]["Loss/transfer"] == pytest.approx((2 * giou + 5 * l1).mean().item())


@pytest.mark.parametrize("overlay", ABLATIONS)
def test_each_ablation_learns_and_differs_from_the_full_method(make_actor, batch, overlay, monkeypatch):
    weigh, teacher_iou = patt.reliability_weight, torch.tensor([0.9, 0.8, 0.0, 0.6])  # a teacher worth following
    monkeypatch.setattr(patt, "reliability_weight", lambda student, _, settings: weigh(student, teacher_iou, settings))
    settings = ("MODEL.BACKBONE.DEPTH=4", "PATT.TAU=1")
    full, actor = make_actor(*settings), make_actor(*settings, overlay=f"+{overlay}")
    optimizer = torch.optim.AdamW([parameter for parameter in actor.parameters() if parameter.requires_grad], 1e-3)
    losses = []
    for _ in range(6):
        loss, stats = actor(batch)
        losses.append(stats)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        actor.after_step()
    assert losses[0]["Loss/total"] != full(batch)[1]["Loss/total"]
    assert losses[-1]["Loss/location"] < losses[0]["Loss/location"]


def test_candidate_elimination_is_eased_in():
    cfg = load_config("ostrack", "vitb_256_mae_ce_32x4_ep300")
    assert [keep_rate(cfg, epoch) for epoch in (1, 20, 60, 100, 300)] == pytest.approx([1, 1, 0.85, 0.7, 0.7])


def test_the_elimination_schedule_compiles_twice_in_all(batch):
    small = ["DATA.SEARCH.SIZE=64", "DATA.TEMPLATE.SIZE=32", "TEST.SEARCH_SIZE=null", "TEST.TEMPLATE_SIZE=null"]
    backbone = ["TYPE=test_vit_ce", "DEPTH=2", "CE_LOC=[0]", "CE_KEEP_RATIO=[0.7]"]
    overrides = [*small, *(f"MODEL.BACKBONE.{each}" for each in backbone), "MODEL.HEAD.NUM_CHANNELS=16"]
    cfg = load_config("ostrack", "vitb_256_mae_ce_32x4_ep300", overrides)
    actor, graphs = OSTrackActor(build_network(cfg, pretrained=False), cfg).eval(), []
    actor.compile(backend=lambda graph, _: graphs.append(graph) or graph.forward, fullgraph=True)
    for epoch in (1, 2, 20, 40, 60, 80, 100, 101, 300):
        prediction = predict(actor.net, batch, [0], keep_rate=keep_rate(cfg, epoch))
        eager, _ = actor.localise(prediction, batch["search_anno"][0])
        assert actor(batch | {"epoch": epoch})[0].item() == pytest.approx(eager.item())
    assert len(graphs) == 2
