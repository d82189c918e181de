"""Data echoing: what is loaded, what a step gets, and that a run resumes exactly."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lib.config.loader import load_config
from lib.train.data.echo import echoed_steps, shifted
from lib.train.data.loader import RawBatch
from lib.train.data.plan import BatchPlan
from tests.train.runs import assert_identical, folder, learned, train

SIDE = 32


def numbered_loader(asked):
    """A loader whose samples carry their number in every field. It notes the samples that it is asked for."""

    def batch(plan, keys):
        numbers = torch.tensor([(epoch - 1) * plan.samples_per_epoch + index for epoch, index in keys])
        asked.extend(numbers.tolist())
        shapes = {"template_anno": (4,), "search_images": (SIDE, SIDE, 3), "colours": (3, 3), "mirrored": ()}
        tensors = {name: numbers.view(1, -1, *[1] * len(s)).expand(1, -1, *s) for name, s in shapes.items()}
        return RawBatch(tensors | {"search_anno": torch.zeros(1, len(keys), 4)}, [])

    return lambda plan, steps: ([batch(plan, keys) for keys in plan.micro_batches(step)] for step in steps)


def echo(tiny_config, plan, steps, factor=4, buffer=64):
    cfg, asked = load_config("patt", tiny_config, [f"DATA.ECHO.FACTOR={factor}", f"DATA.ECHO.BUFFER={buffer}"]), []
    return list(echoed_steps(numbered_loader(asked), cfg, plan, steps, torch.device("cpu"))), asked


def test_one_sample_in_the_factor_is_loaded_and_each_is_used_that_often(tiny_config):
    steps, asked = echo(tiny_config, BatchPlan(800, 8, 8), range(400))
    used = torch.cat([batch.tensors["template_anno"][0, :, 0] for (batch,) in steps]).tolist()
    assert len(asked) == len(set(asked)) == 8 * (100 + 3)
    assert len(used) == 3200 and set(used) <= set(asked) and len(set(used)) > 0.9 * len(asked)


def test_a_sample_keeps_its_crops_together_and_gets_another_augmentation(tiny_config):
    steps, _ = echo(tiny_config, BatchPlan(800, 8, 8), range(20))
    tensors = {name: torch.cat([batch.tensors[name] for (batch,) in steps], 1)[0] for name in steps[0][0].tensors}
    assert torch.equal(tensors["template_anno"][:, 0], tensors["search_images"][:, 0, 0, 0])
    assert torch.equal(tensors["colours"][:, 0, 0], tensors["mirrored"])
    assert (tensors["mirrored"] != tensors["template_anno"][:, 0]).float().mean() > 0.8


@given(st.integers(1, 60), st.integers(2, 6), st.integers(1, 80), st.integers(0, 1))
def test_steps_have_the_planned_sizes_wherever_the_run_starts(tiny_config, first, factor, buffer, rank):
    plan = BatchPlan(30, 7, 3, rank, 2)
    whole, rest = (echo(tiny_config, plan, range(start, 64), factor, buffer)[0] for start in (0, first))
    for step, before, again in zip(range(first, 64), whole[first:], rest, strict=True):
        assert [batch.size for batch in again] == [len(keys) for keys in plan.micro_batches(step)]
        assert_identical([batch.tensors for batch in before], [batch.tensors for batch in again])


@pytest.mark.parametrize(("shift", "moved"), [((3, -5), (3, -5)), ((8, 0), (0, 0))])
def test_a_box_moves_with_its_crop_unless_it_would_near_the_edge(shift, moved):
    images = torch.zeros(1, 2, SIDE, SIDE, 3, dtype=torch.uint8)
    images[:, :, 10:20, 18:24] = 255
    boxes = torch.tensor([[[18, 10, 6, 10], [0, 0, 0, 0]]]) / SIDE
    new_images, new_boxes = shifted(images, boxes, torch.tensor([[shift, shift]]), 0.3)
    x, y = 18 + moved[0], 10 + moved[1]
    assert (new_boxes[0] * SIDE).tolist() == [[x, y, 6, 10], [0, 0, 0, 0]]
    assert new_images[0, 0, y : y + 10, x : x + 6].all() and new_images[0, 0].count_nonzero() == 180
    assert torch.equal(new_images[0, 1], images[0, 1].roll(shift[::-1], (0, 1)))  # without a box, it always moves


def test_an_echoed_run_resumes_exactly(tmp_path):
    settings = "DATA.ECHO.FACTOR=2", "DATA.ECHO.BUFFER=12", "TRAIN.EPOCH=2", "TRAIN.NUM_WORKER=0"
    assert train(tmp_path, *settings) == 0
    unbroken = learned(tmp_path, 2)
    for name in ("PATT_ep0002.pth.tar", "model.safetensors"):
        (folder(tmp_path) / name).unlink()
    assert train(tmp_path, *settings) == 0
    assert_identical(learned(tmp_path, 2), unbroken)
