"""The localisation loss: GIoU and L1 on the box, and a focal loss on the score map. Nothing here waits for a GPU."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..config.schema import BoxLossPlace
from ..models.layers.head import Prediction, box_at, peak_cell

NEAR_CELLS = 9
MIN_OVERLAP = 0.7  # CornerNet's: sets the radius of the target's Gaussian
TINY = 1e-12  # an area, as a share of the crop; only guards 0 / 0


class LocalisationLoss(NamedTuple):
    total: Tensor
    giou: Tensor
    l1: Tensor
    focal: Tensor
    iou: Tensor  # (B,), detached, always at the predicted peak


def localisation_loss(
    prediction: Prediction, gt_xywh: Tensor, *, giou_weight: float, l1_weight: float, box_read_at: BoxLossPlace = "peak"
) -> LocalisationLoss:
    """The loss against boxes (B, 4) given as shares of the crop.

    The box is read at the predicted peak, at the cell of the true centre, or at all cells near that centre. An
    untrained peak gives no useful box gradient, and a short run learns boxes much sooner from several cells a sample.
    A box without area says that the target is absent: its whole score map should be 0, and its boxes are free.
    """
    gt_xywh = gt_xywh.float()
    grid = prediction.score.shape[3]
    if box_read_at == "peak":
        cells = peak_cell(prediction.score)[:, None]
        weights = torch.ones_like(gt_xywh[:, :1])
    else:
        cells, weights = _cells_near_centre(gt_xywh, grid, 1 if box_read_at == "true_cell" else NEAR_CELLS)
    present = (gt_xywh[:, 2:] > 0).all(dim=1)
    weights = weights * present[:, None]
    boxes_cxcywh = torch.cat([box_at(prediction, cell) for cell in cells.unbind(1)])
    giou, l1, _ = box_losses(boxes_cxcywh, _visible_corners(gt_xywh).repeat(cells.shape[1], 1))
    giou, l1 = ((weights.T.flatten() * loss).sum() / len(cells) for loss in (giou, l1))
    target = heatmap(gt_xywh, grid) * present[:, None, None]
    focal = focal_loss(prediction.score[:, 0], target, (~present).sum())
    return LocalisationLoss(giou_weight * giou + l1_weight * l1 + focal, giou, l1, focal, peak_iou(prediction, gt_xywh))


def corners(box_cxcywh: Tensor) -> Tensor:
    """(..., 4) as cx, cy, w, h -> x1, y1, x2, y2."""
    centre, size = box_cxcywh.chunk(2, dim=-1)
    return torch.cat([centre - size / 2, centre + size / 2], dim=-1)


def peak_box(prediction: Prediction) -> Tensor:
    """The box (B, 4) at the best cell: cx, cy, w, h as shares of the crop."""
    return box_at(prediction, peak_cell(prediction.score))


@torch.no_grad()
def peak_iou(prediction: Prediction, gt_xywh: Tensor) -> Tensor:
    """The IoU (B,) of the box at the best cell with the part of the ground truth inside the crop."""
    return box_losses(peak_box(prediction), _visible_corners(gt_xywh.float()))[2]


def box_losses(box_cxcywh: Tensor, target_xyxy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Per sample (B,): 1 - GIoU, the mean absolute error of the four corner values, and the IoU."""
    box_xyxy = corners(box_cxcywh)
    (low, high), (target_low, target_high) = box_xyxy.chunk(2, dim=1), target_xyxy.chunk(2, dim=1)
    overlap = _area(torch.maximum(low, target_low), torch.minimum(high, target_high))
    hull = _area(torch.minimum(low, target_low), torch.maximum(high, target_high))
    union = _area(low, high) + _area(target_low, target_high) - overlap
    iou = overlap / union.clamp(min=TINY)
    return 1 - iou + (hull - union) / hull.clamp(min=TINY), (box_xyxy - target_xyxy).abs().mean(dim=1), iou


def heatmap(gt_xywh: Tensor, grid: int) -> Tensor:
    """The target (B, G, G) of the score map: 1 at the centre's cell, and a Gaussian in a square around it."""
    radius = _gaussian_radius(*(gt_xywh[:, 2:] * grid).unbind(1))[:, None, None]
    distance = torch.arange(grid, device=gt_xywh.device) - _centre_cell(gt_xywh, grid)[..., None]  # (B, x and y, G)
    sigma = (2 * radius + 1) / 6
    columns, rows = (torch.exp(-distance.square() / (2 * sigma.square())) * (distance.abs() <= radius)).unbind(1)
    return rows[:, :, None] * columns[:, None, :]


def focal_loss(score: Tensor, target: Tensor, absent: Tensor | int = 0) -> Tensor:
    """CornerNet's focal loss (alpha 2, beta 4), summed over the batch, per cell that equals 1 or `absent` target."""
    positive = target == 1
    hit = (1 - score).square() * score.log()
    miss = (1 - target).pow(4) * score.square() * (1 - score).log()
    return -torch.where(positive, hit, miss).sum() / (positive.sum() + absent).clamp(min=1)


def _gaussian_radius(width: Tensor, height: Tensor) -> Tensor:
    """CornerNet's radius in whole cells, with the roots as the field computes them."""
    s, a, m = width + height, width * height, MIN_OVERLAP
    roots = [
        (s + (s.square() - 4 * a * (1 - m) / (1 + m)).sqrt()) / 2,
        s + (s.square() - 4 * a * (1 - m)).sqrt(),
        -m * s + ((m * s).square() + 4 * m * (1 - m) * a).sqrt(),
    ]
    return torch.stack(roots).amin(dim=0).floor().clamp(min=0)


def _cells_near_centre(gt_xywh: Tensor, grid: int, count: int) -> tuple[Tensor, Tensor]:
    """Flat indices (B, count) of the cells nearest to the centre, and Gaussian weights for them that sum to 1."""
    centre = (gt_xywh[:, :2] + gt_xywh[:, 2:] / 2) * grid
    columns, rows = (torch.arange(grid, device=gt_xywh.device) - centre[..., None]).square().unbind(1)
    squared_distances, cells = (
        (rows[:, :, None] + columns[:, None, :]).flatten(1).topk(min(count, grid**2), largest=False)
    )
    return cells, (-squared_distances).softmax(dim=1)


def _centre_cell(gt_xywh: Tensor, grid: int) -> Tensor:
    """Column and row (B, 2), as floats. They may lie outside the grid."""
    return ((gt_xywh[:, :2] + gt_xywh[:, 2:] / 2) * grid).round()


def _visible_corners(gt_xywh: Tensor) -> Tensor:
    return torch.cat([gt_xywh[:, :2], gt_xywh[:, :2] + gt_xywh[:, 2:]], dim=1).clamp(0, 1)


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0).unbind(1)  # not `prod`, whose gradient waits for the GPU
    return width * height
