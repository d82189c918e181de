"""PATT's training objective. Equation numbers are those of Section 3 of the paper."""

import torch
from torch import Tensor

from ...config.schema import Config, PattConfig
from ...models.heads import Prediction
from ...models.heads.losses import box_losses, corners
from ...models.network import TrackingNetwork
from ...models.patt.predictor import PlainLevels, build_predictor, select_levels
from ...models.patt.teacher import Teacher
from ...utils.errors import InputError
from ..data.frames import FrameChooser, find_frame_chooser
from .base import Actor, Batch, Stats, View, predict


def teacher_slots(settings: PattConfig, past: int) -> list[int]:
    """Eq. 6. A batch's slots are r_1 ... r_K, t, t'; privileged crops replace the last of the K past ones."""
    privileged = {"past": 0, "current": 1, "current_future": 2}[settings.TEACHER_VIEW]
    return [*range(past - privileged), *range(past, past + privileged)]


def prediction_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """Eq. 8, per sample: the mean absolute error over (N, L D)."""
    return (predicted.float() - target.detach()).abs().mean(dim=(1, 2))


def reliability_weight(student_iou: Tensor, teacher_iou: Tensor, settings: PattConfig) -> Tensor:
    """Eq. 10, per sample."""
    advantage = ((teacher_iou - student_iou) / settings.TAU).clamp(0, 1)
    quality = teacher_iou**settings.GAMMA
    uniform = torch.full_like(quality, settings.UNIFORM_WEIGHT)
    weight = {"reliability": advantage * quality, "quality": quality, "uniform": uniform}
    return weight[settings.WEIGHT].detach()


class PattActor(Actor):
    title = "PATT"
    reads_patt_section = True

    def __init__(self, net: TrackingNetwork, cfg: Config) -> None:
        if cfg.PATT is None:
            raise InputError("The config has no PATT section. Start it from a shipped one, as in `_BASE_: vitb_256`.")
        if cfg.MODEL.BACKBONE.CE_LOC:
            raise InputError("MODEL.BACKBONE.CE_LOC: candidate elimination is trained by --script ostrack alone.")
        super().__init__(net, cfg)
        self.settings = cfg.PATT
        if self.settings.ENABLED:
            self.levels = select_levels(self.settings, net.backbone.depth)
            self.teacher = Teacher(net, self.settings.EMA_DECAY)
            self.predictor = build_predictor(cfg, net.backbone.width, net.backbone.depth)
            self.target_levels = PlainLevels()

    @classmethod
    def frame_chooser(cls, cfg: Config) -> FrameChooser:
        """Return the choice of PATT.FRAMES. The student alone gets it too, so that both arms see the same samples."""
        return find_frame_chooser((cfg.PATT or PattConfig()).FRAMES)

    def losses(self, data: Batch) -> tuple[Tensor, Stats]:
        if not self.settings.ENABLED:
            return super().losses(data)

        head, gt_xywh = self.net.box_head, data["search_anno"][0]
        with torch.no_grad():  # Eq. 7
            slots = teacher_slots(self.settings, len(self.past_slots))
            teacher = predict(self.teacher.net, data, slots, levels=self.levels)
            teacher_iou = head.iou(teacher, gt_xywh)
        student = predict(self.net, data, self.past_slots, levels=self.levels)  # Eq. 3 and 4
        tracking, stats = self.localise(student, gt_xywh)

        weight = reliability_weight(head.iou(student, gt_xywh), teacher_iou, self.settings)
        if self.settings.WARMUP_EPOCHS and data["epoch"] <= self.settings.WARMUP_EPOCHS:
            student.levels = [level.detach() for level in student.levels]
            if self.settings.TRANSFER == "output":
                weight = torch.zeros_like(weight)
        transfer = self.weighted_transfer(student, teacher, weight).sum() / len(weight)
        return tracking + self.settings.LAMBDA * transfer, {  # Eq. 11, averaged over the whole batch
            **stats,
            "Loss/transfer": transfer,
            "Teacher/IoU": teacher_iou.mean(),
            "Teacher/w": weight.mean(),
            "Teacher/w_above_0": (weight > 0).float().mean(),
        }

    def views(self, data: Batch) -> tuple[list[View], Tensor | None]:
        names = [*(f"r{slot + 1}" for slot in self.past_slots), "t", "t'"]

        def view(name: str, net: TrackingNetwork, slots: list[int]) -> View:
            head, prediction = net.box_head, predict(net, data, slots, state=net.initial_state(len(gt_xywh)))
            templates = {names[slot]: slot for slot in slots}
            return View(name, templates, head.peak_box(prediction), head.iou(prediction, gt_xywh))

        gt_xywh = data["search_anno"][0]
        student = view("student", self.net, self.past_slots)
        if not self.settings.ENABLED:
            return [student], None
        teacher = view("teacher", self.teacher.net, teacher_slots(self.settings, len(self.past_slots)))
        return [student, teacher], reliability_weight(student.iou, teacher.iou, self.settings)

    def weighted_transfer(self, student: Prediction, teacher: Prediction, weight: Tensor) -> Tensor:
        """Return w x l_pred of each sample. On a CPU, samples with w = 0 are left out."""
        if self.settings.TRANSFER == "output":
            peak_box = self.net.box_head.peak_box
            giou, l1, _ = box_losses(peak_box(student), corners(peak_box(teacher)))
            return weight * (self.cfg.TRAIN.GIOU_WEIGHT * giou + self.cfg.TRAIN.L1_WEIGHT * l1)
        student_levels, teacher_levels = student.levels, teacher.levels
        if weight.is_cpu and not torch.compiler.is_compiling():
            # Samples with w = 0 add nothing. (A GPU would have to be waited for to learn which they are.) One always
            # stays, so that every rank has a gradient for the predictor and none waits for another.
            kept = weight.topk(max(int(weight.count_nonzero()), 1)).indices
            weight = weight[kept]
            student_levels = [level[kept] for level in student_levels]
            teacher_levels = [level[kept] for level in teacher_levels]
        return weight * prediction_loss(self.predictor(student_levels), self.target_levels(teacher_levels))

    def after_step(self, taken: Tensor | float = 1.0) -> None:
        if self.settings.ENABLED:
            self.teacher.ema_update(self.net, taken)  # Eq. 9


def get_actor_class() -> type[Actor]:
    return PattActor
