"""The tracking loop of PATT and OSTrack. It steps a batch of targets, each on its own frame, and imports no torch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ...config.schema import Config
from ...utils.crop import Box, BoxLike, Image, Window, crop, window_around
from ...utils.errors import RunError
from ..utils import TrackerParams
from .backend import Backend, Tokens
from .basetracker import BatchTracker, Result
from .core.checks import checked_box
from .core.model_spec import ModelSpec, find_model
from .core.settings import tracking_settings
from .core.target import Target, Template
from .recovery import Detection, NoRecovery, find_recovery
from .updates import UpdateRule, find_update_rule


class Engine(BatchTracker):
    """Tracks with any back end. Without `recover` it follows the paper's protocol: every prediction is accepted."""

    takes_oracle = thread_safe = True
    update_class: ClassVar[type[UpdateRule] | None] = None  # a subclass may set these, in place of TEST.UPDATE_RULE
    recovery_class: ClassVar[type[NoRecovery] | None] = None  # and TEST.RECOVERY

    def __init__(self, backend: Backend, cfg: Config, *, recover: bool = False) -> None:
        self.backend, self.cfg, self.on_cpu = backend, cfg, getattr(backend, "on_cpu", True)
        self.update_rule = (self.update_class or find_update_rule(cfg.TEST.UPDATE_RULE))(cfg)
        recovery_class = self.recovery_class or find_recovery(cfg.TEST.RECOVERY)
        self.recovery = (recovery_class if recover else NoRecovery)(cfg)

    def start(self, frame: Image, box_xywh: BoxLike) -> Target:
        """Return a new target, with this frame in every template slot."""
        box, shape = checked_box(box_xywh, frame), getattr(self.backend, "state_shape", None)
        templates = self.make_templates([(frame, box, 0)]) * self.cfg.DATA.TEMPLATE.NUMBER
        return Target(box, templates, box[2] * box[3], None if shape is None else np.zeros(shape, np.float32))

    def step(
        self, targets: Sequence[Target], frames: Sequence[Image], truths: Sequence[Box | None] | None = None
    ) -> list[Result]:
        if not targets:
            return []
        sizes = [(frame.shape[1], frame.shape[0]) for frame in frames]
        slots = self._slots(targets, frames, truths)
        windows = [self.recovery.window(target, size) for target, size in zip(targets, sizes, strict=True)]
        influences = [self.recovery.window_influence(target) for target in targets]
        detections = self._detect(targets, frames, slots, windows, influences)

        def detect_again(row: int, window: Window, influence: float) -> Detection:
            return self._detect([targets[row]], [frames[row]], [slots[row]], [window], [influence])[0]

        results, due = [], []
        for row, target in enumerate(targets):
            found = self.recovery.reconsider(target, detections[row], sizes[row], partial(detect_again, row))
            lost = found.score < self.cfg.TEST.LOST_THRESHOLD
            target.frame, target.network_state = target.frame + 1, found.network_state
            self.recovery.advance(target, found, lost, sizes[row])
            results.append(Result(target.box, found.score, lost, found.score_map, found.window))
            renewable = len(target.templates) > 1 and not target.lost_frames
            if renewable and self.update_rule.is_due(target, results[row], found.windowed_score):
                due.append(row)

        renewed = self.make_templates([(frames[row], targets[row].box, targets[row].frame) for row in due])
        for row, template in zip(due, renewed, strict=True):
            targets[row].templates = self.update_rule.insert(targets[row], template)
        return results

    def templates(self, target: Target) -> list[Image]:
        return [template.crop for template in target.templates]

    def decode(self, target: Target, window: Window, box_cxcywh: Sequence[float]) -> Box:
        """Return a prediction, given in the window's normalised coordinates, in pixels."""
        centre_x, centre_y, w, h = window.to_image(box_cxcywh)
        return centre_x - w / 2, centre_y - h / 2, w, h

    def make_templates(self, requests: Sequence[tuple[Image, Box, int]]) -> list[Template]:
        """Crop and embed one template for each (frame, box, frame number)."""
        if not requests:
            return []
        crops, boxes = [], []
        for frame, box, _ in requests:
            window = window_around(box, self.cfg.template_factor)
            crops.append(crop(frame, window, self.cfg.DATA.TEMPLATE.SIZE))
            boxes.append(window.to_crop(box))
        embedded = self.backend.embed(np.stack(crops), np.array(boxes, np.float32))
        return [Template(*parts) for parts in zip(embedded, crops, (number for *_, number in requests), strict=True)]

    def _slots(
        self, targets: Sequence[Target], frames: Sequence[Image], truths: Sequence[Box | None] | None
    ) -> list[list[Tokens]]:
        """Return each target's template tokens. The oracle's crop fills the last slot for one frame (Figure 1)."""
        slots = [[template.tokens for template in target.templates] for target in targets]
        shown = {row: (frames[row], truth, 0) for row, truth in enumerate(truths or ()) if truth is not None}
        for row, template in zip(shown, self.make_templates(list(shown.values())), strict=True):
            slots[row][-1] = template.tokens
        return slots

    def _detect(
        self,
        targets: Sequence[Target],
        frames: Sequence[Image],
        slots: list[list[Tokens]],
        windows: Sequence[Window],
        influences: Sequence[float],
    ) -> list[Detection]:
        """Run the network on one window of each target's frame."""
        search = np.stack([crop(*pair, self.cfg.DATA.SEARCH.SIZE) for pair in zip(frames, windows, strict=True)])
        states = [target.network_state for target in targets if target.network_state is not None]
        inputs = np.array(influences, np.float32), *([np.stack(states)] if states else [])
        peaks, maps, *carried = self.backend.locate(slots, search, *inputs)
        if not np.isfinite(peaks).all():
            raise RunError(f"The network's output is not finite, with TEST.PRECISION {self.cfg.TEST.PRECISION}.")
        detections = []
        for row, (*box_cxcywh, score, windowed_score) in enumerate(peaks.tolist()):
            box = self.decode(targets[row], windows[row], box_cxcywh)
            state = carried[0][row].copy() if carried else None
            detections.append(Detection(box, score, windowed_score, maps[row], windows[row], state))
        return detections


class EngineTracker(Engine):
    """The engine on the weights that `params` names. Subclass it to change the loop; a subclass is batched too."""

    def __init__(self, params: Any, dataset_name: str | None = None) -> None:
        model = ModelSpec.from_params(params)
        backend = model.backend(getattr(params, "device", None), getattr(params, "threads", None))
        super().__init__(backend, model.cfg, recover=getattr(params, "recover", False))
        self.params = params

    @classmethod
    def parameters(
        cls, script: str, config: str | None, checkpoint: str | Path | None = None, overrides: Sequence[str] = ()
    ) -> TrackerParams:
        return find_model(script, config, checkpoint, overrides).to_params()

    @classmethod
    def settings(cls, params: Any) -> dict[str, Any]:
        model = ModelSpec.from_params(params)
        settings = tracking_settings(model.cfg)
        del settings["TEST.RECOVER_ON_BENCHMARKS"]  # `params.recover` says whether it is used
        if not getattr(params, "recover", False):
            del settings["TEST.RECOVERY"]
            if cls is EngineTracker and model.cfg.TEST.UPDATE_RULE == "interval":  # other code may act on `lost`
                del settings["TEST.LOST_THRESHOLD"]
        standard = vars(model.to_params())  # a tracker's own parameter file may add more
        return settings | {key: value for key, value in vars(params).items() if key not in standard}

    @classmethod
    def prefers_cpu(cls, params: Any) -> bool:
        return ModelSpec.from_params(params).on_onnx_runtime()
