"""Every config key, with its type, range and default. Names are OSTrack's wherever it has the key.

A key that OSTrack ships but that has no effect here is a `Literal`: only the shipped value is accepted.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    model_validator,
)

Fraction = Annotated[float, Field(ge=0, le=1)]
AtMostHalf = Annotated[float, Field(ge=0, le=0.5)]
CropSize = Annotated[int, Field(gt=0, le=2048)]
MAX_TEXTURES = 512
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def _unused(default: object) -> Any:
    """Declare a key of OSTrack's that has no effect here. It is not stored with a run."""
    return Field(default, exclude=True)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class SearchConfig(Section):
    SIZE: CropSize = 256
    FACTOR: PositiveFloat = 4.0
    CENTER_JITTER: NonNegativeFloat = 3.0
    SCALE_JITTER: NonNegativeFloat = 0.25
    NUMBER: Literal[1] = 1


class TemplateConfig(Section):
    SIZE: CropSize = 128
    FACTOR: PositiveFloat = 2.0
    NUMBER: Annotated[int, Field(ge=1, le=32)] = 1  # K, the slots of the deployed tracker
    CENTER_JITTER: Literal[0] = 0
    SCALE_JITTER: Literal[0] = 0


class SplitConfig(Section):
    DATASETS_NAME: tuple[str, ...] = ()  # known names, SYNTHETIC, or folders
    DATASETS_RATIO: tuple[PositiveFloat, ...] | None = None  # null: equally likely
    SAMPLE_PER_EPOCH: PositiveInt = 60_000

    @model_validator(mode="after")
    def _one_ratio_each(self) -> Self:
        if self.DATASETS_RATIO is not None and len(self.DATASETS_RATIO) != len(self.DATASETS_NAME):
            raise ValueError(
                f"DATASETS_RATIO has {len(self.DATASETS_RATIO)} entries and DATASETS_NAME {len(self.DATASETS_NAME)}; "
                "give one ratio per dataset, or null for equal ratios"
            )
        return self


class ValidationConfig(SplitConfig):
    """With no datasets there is no validation."""

    SAMPLE_PER_EPOCH: PositiveInt | None = None  # type: ignore[assignment]  # null: 1% of a training epoch


class SyntheticConfig(Section):
    SEED: NonNegativeInt = 0
    CLIPS: PositiveInt = 100_000  # training clips
    FRAMES: Annotated[int, Field(ge=2, le=100_000)] = 150  # per training clip
    TEXTURE_DIR: str | None = None  # a folder of photographs to cut textures from
    TEXTURES: Annotated[int, Field(ge=1, le=MAX_TEXTURES)] = 28  # of each of six kinds
    PHOTO_SHARE: Fraction = 0.0  # probability that a plain photograph stands in for a texture of any kind


class CollageConfig(Section):
    PHOTO_DIR: str | None = None  # a folder with images/ and masks/
    OBJECT_DIR: str | None = None  # a folder of cut-out objects, in several poses and in groups of look-alikes
    SEED: NonNegativeInt = 0


class AugmentConfig(Section):
    GREY: Fraction = 0.05  # probability, all crops of a sample together
    MIRROR: Fraction = 0.5  # probability, all crops together
    CROP_MIRROR: Fraction = 0.5  # probability, each crop on its own
    BRIGHTNESS: Fraction = 0.2  # each crop is multiplied by U(1 - b, 1 + b)
    COLOUR: Fraction = 0.0  # probability of one random mix of the colour channels for all crops; helps small datasets
    WARP: Fraction = 0.0  # probability that a sample of real footage is turned and stretched; helps small datasets
    TEMPLATE_NOISE: AtMostHalf = 0.0  # typical error of dynamic templates' boxes, in sides
    ABSENT: AtMostHalf = 0.0  # probability of a search crop without the target: all scores 0
    OTHER_SCENE: AtMostHalf = 0.0  # probability of a search crop from another clip, as after a cut


class EchoConfig(Section):
    FACTOR: Annotated[int, Field(ge=1, le=64)] = 1  # how often a loaded sample is trained on, on average
    BUFFER: PositiveInt = 50_000  # the samples kept for that on the training devices, all together


class DataConfig(Section):
    SEARCH: SearchConfig = SearchConfig()
    TEMPLATE: TemplateConfig = TemplateConfig()
    TRAIN: SplitConfig = SplitConfig()
    VAL: ValidationConfig = ValidationConfig()
    SYNTHETIC: SyntheticConfig = SyntheticConfig()
    COLLAGE: CollageConfig = CollageConfig()
    AUGMENT: AugmentConfig = AugmentConfig()
    ECHO: EchoConfig = EchoConfig()
    MAX_SAMPLE_INTERVAL: PositiveInt = 200
    MIN_FRAMES: PositiveInt = 1  # training skips shorter videos, unless a dataset has no other; still images stay
    SKIP_BLANK_CROPS: bool = False  # draw a sample again if one of its crops is all black, as padding is
    DECODER: Literal["opencv", "jpeg4py"] = "opencv"
    VIDEO_CACHE: Literal["jpeg", "raw"] = "jpeg"  # how the frames of video files are kept; raw ones need no decoding
    PACKED_TEMPLATES: str | None = None  # the folder that `patt pack-templates` wrote; null: cut them from the frames
    SAMPLER_MODE: Literal["causal"] = _unused("causal")
    MEAN: tuple[float, float, float] = IMAGENET_MEAN
    STD: tuple[float, float, float] = IMAGENET_STD

    @model_validator(mode="after")
    def _imagenet_statistics(self) -> Self:
        if (self.MEAN, self.STD) != (IMAGENET_MEAN, IMAGENET_STD):
            raise ValueError(f"MEAN and STD must be ImageNet's, {IMAGENET_MEAN} and {IMAGENET_STD}")
        return self


class BackboneConfig(Section):
    # fast_itpn_tiny, fast_itpn_base, fast_itpn_large, a plain ViT in timm, or a module in backbones/.
    # As in OSTrack, a final "_ce" marks candidate elimination, and goes with CE_LOC.
    TYPE: str = "vit_base_patch16_224"
    STRIDE: PositiveInt = 16
    DEPTH: PositiveInt | None = None  # keep only this many attention blocks, from the first
    TYPE_EMBEDDINGS: bool = False
    # asymmetric: templates do not attend to the search crop, so a frame costs only its search tokens
    ATTENTION: Literal["joint", "asymmetric"] = "joint"
    CE_LOC: tuple[NonNegativeInt, ...] = ()
    CE_KEEP_RATIO: tuple[Annotated[float, Field(gt=0, le=1)], ...] = ()
    CE_TEMPLATE_RANGE: Literal["CTR_POINT", "ALL"] = _unused("CTR_POINT")  # ALL, OSTrack's default, only without CE
    MID_PE: Literal[False] = _unused(False)
    SEP_SEG: Literal[False] = _unused(False)
    CAT_MODE: Literal["direct"] = _unused("direct")
    MERGE_LAYER: Literal[0] = _unused(0)
    ADD_CLS_TOKEN: Literal[False] = _unused(False)
    CLS_TOKEN_USE_MODE: Literal["ignore"] = _unused("ignore")

    @model_validator(mode="after")
    def _elimination_is_consistent(self) -> Self:
        if len(self.CE_LOC) != len(self.CE_KEEP_RATIO):
            raise ValueError("CE_LOC and CE_KEEP_RATIO must have the same length")
        if self.TYPE.endswith("_ce") != bool(self.CE_LOC):
            raise ValueError('TYPE ends in "_ce" exactly when CE_LOC names blocks')
        if self.CE_LOC and self.CE_TEMPLATE_RANGE == "ALL":
            raise ValueError("CE_TEMPLATE_RANGE must be CTR_POINT while CE_LOC names blocks")
        if self.CE_LOC and self.ATTENTION == "asymmetric":
            raise ValueError("CE_LOC needs ATTENTION: joint, since the template's attention chooses the tokens to keep")
        return self


class HeadConfig(Section):
    TYPE: str = "CENTER"  # the head in heads/<its name in lower case>.py
    NUM_CHANNELS: Annotated[int, Field(ge=8, multiple_of=8)] = 256


class ModelConfig(Section):
    # The encoder's initial weights. "auto": the published ones of BACKBONE.TYPE, from Hugging Face. null or "": random.
    # Else a file: a path, or a name in pretrained_models/. OSTrack's "mae_pretrain_vit_base.pth", when there is no
    # such file, means timm's copy of those weights. A file that holds a whole tracker also starts the head.
    PRETRAIN_FILE: str | None = "auto"
    BACKBONE: BackboneConfig = BackboneConfig()
    HEAD: HeadConfig = HeadConfig()
    EXTRA_MERGER: Literal[False] = False
    RETURN_INTER: Literal[False] = False
    RETURN_STAGES: tuple[()] = _unused(())


class PredictorConfig(Section):
    DEPTH: PositiveInt = 12
    WIDTH: PositiveInt = 384
    HEADS: PositiveInt = 12

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.WIDTH % (4 * self.HEADS):
            raise ValueError("WIDTH must be a multiple of 4 x HEADS, for the 2-D rotary positions")
        return self


class PattConfig(Section):
    ENABLED: bool = True  # false: the student alone, with no teacher or predictor
    TEACHER_VIEW: Literal["past", "current", "current_future"] = "current_future"  # Eq. 6
    FRAMES: str = "paper"  # the module in frames/ that chooses the privileged frames
    FUTURE_GAP: PositiveInt = 10  # ahead: frames from t to t'
    FUTURE_CANDIDATES: Annotated[int, Field(ge=2)] = 4  # least_similar: how many later frames are compared
    TRANSFER: Literal["predictor", "direct", "output"] = "predictor"  # Eq. 8
    WEIGHT: Literal["reliability", "quality", "uniform"] = "reliability"  # Eq. 10
    UNIFORM_WEIGHT: NonNegativeFloat = 1.0  # w of every sample, with WEIGHT: uniform
    LEVELS: PositiveInt | Literal["all"] = 4  # L
    LAMBDA: NonNegativeFloat = 3.0
    TAU: PositiveFloat = 0.1
    GAMMA: NonNegativeFloat = 0.5
    EMA_DECAY: Annotated[float, Field(ge=0, lt=1)] = 0.99925  # rho
    WARMUP_EPOCHS: NonNegativeInt = 0  # in these first epochs the transfer loss does not reach the student
    PREDICTOR: PredictorConfig = PredictorConfig()

    @model_validator(mode="after")
    def _refuse_unused_keys(self) -> Self:
        if self.WEIGHT != "uniform":
            _only_defaults(self, "PATT", ("UNIFORM_WEIGHT",), f"PATT.WEIGHT is {self.WEIGHT}")
        for key, unused_by in (("FUTURE_GAP", "least_similar"), ("FUTURE_CANDIDATES", "ahead")):
            if self.FRAMES in ("paper", unused_by):  # a plug-in may read either key
                _only_defaults(self, "PATT", (key,), f"PATT.FRAMES is {self.FRAMES}")
        return self


class SchedulerConfig(Section):
    TYPE: Literal["step", "cosine"] = "step"
    DECAY_RATE: Fraction = 0.1  # step: the factor after LR_DROP_EPOCH; cosine: the factor at the end
    WARMUP_STEPS: NonNegativeInt = 0


class TrainConfig(Section):
    SEED: Annotated[int, Field(ge=0, lt=2**32)] = 42
    EPOCH: PositiveInt = 300
    BATCH_SIZE: PositiveInt = 32  # per process; with GLOBAL_BATCH_SIZE, an upper bound
    GLOBAL_BATCH_SIZE: PositiveInt | None = None  # samples per optimiser step; null: BATCH_SIZE x processes
    NUM_WORKER: NonNegativeInt = 8  # per process; at most one per core is started
    OPTIMIZER: Literal["ADAMW"] = "ADAMW"
    LR: PositiveFloat = 1e-4
    BACKBONE_MULTIPLIER: NonNegativeFloat = 0.1
    WEIGHT_DECAY: NonNegativeFloat = 1e-4
    GRAD_CLIP_NORM: NonNegativeFloat = 0.1  # 0: no clipping
    SCHEDULER: SchedulerConfig = SchedulerConfig()
    LR_DROP_EPOCH: PositiveInt | None = None
    DROP_PATH_RATE: Annotated[float, Field(ge=0, lt=1)] = 0.1
    FREEZE_LAYERS: tuple[Literal[0]] = _unused((0,))
    FREEZE_BATCH_NORM: bool = False
    GIOU_WEIGHT: NonNegativeFloat = 2.0
    L1_WEIGHT: NonNegativeFloat = 5.0
    BOX_LOSS_AT: Literal["peak", "true_cell", "near_centre"] = "peak"
    CE_START_EPOCH: NonNegativeInt = 20
    CE_WARM_EPOCH: PositiveInt = 80
    # auto: bf16 where the device computes it natively, else float32. true: the same, but fp16 on older GPUs.
    AMP: bool | Literal["auto", "bf16", "fp16"] = False
    TF32: bool = True  # float32 matrix products use TF32 on the GPUs that have it
    GRAD_CHECKPOINT: bool = False
    COMPILE: bool = False
    PRINT_INTERVAL: PositiveInt = 50  # steps
    VAL_EPOCH_INTERVAL: PositiveInt = 1
    CHECKPOINT_MINUTES: NonNegativeFloat = 20.0  # also saved after each epoch; 0: after every step
    KEEP_CHECKPOINTS: Annotated[int, Field(ge=2)] = 3

    @model_validator(mode="after")
    def _drop_needs_step_schedule(self) -> Self:
        if self.SCHEDULER.TYPE == "cosine" and self.LR_DROP_EPOCH is not None:
            raise ValueError("LR_DROP_EPOCH has no effect on a cosine schedule; set it to null")
        return self


class TrackingConfig(Section):
    SEARCH_FACTOR: PositiveFloat | None = None  # null: as in training
    TEMPLATE_FACTOR: PositiveFloat | None = None
    SEARCH_SIZE: CropSize | None = None  # if given, must equal the size in DATA
    TEMPLATE_SIZE: CropSize | None = None
    EPOCH: PositiveInt | None = None  # test this epoch's checkpoint; null: the final weights
    UPDATE_RULE: str = "interval"  # the module in updates/ that renews the dynamic templates
    UPDATE_INTERVAL: PositiveInt = 25  # frames between chances to renew a dynamic template
    UPDATE_THRESHOLD: Fraction = 0.8  # the windowed peak score must exceed it
    WINDOW_INFLUENCE: Fraction = 1.0  # the score map is multiplied by (1 - this) + this x Hann window
    SIZE_RATE: Annotated[float, Field(gt=0, le=1)] = 1.0  # the box's size moves this far towards the prediction
    LOST_THRESHOLD: Fraction = 0.3  # a lower peak score is reported as lost
    RECOVERY: str = "widening"  # the module in recovery/ that searches for lost targets
    RECOVER_ON_BENCHMARKS: bool = False  # false: `patt test` accepts every prediction, as the paper does
    # auto: int8 on the CPU, which is then the default device; fp32 where --device names a GPU, or with COMPILE
    PRECISION: Literal["auto", "fp32", "fp16", "bf16", "int8"] = "fp32"
    COMPILE: bool = False


class BaseConfig(Section):
    """The top level of any tracker's config, also of one that has no network of ours."""

    _script: str = PrivateAttr("patt")

    @property
    def script(self) -> str:
        """The name of the tracker that this config was loaded for, which selects its network and its actor."""
        return self._script


class Config(BaseConfig):
    """A tracker adds keys by subclassing this, in config/<its name>.py with `get_config_class()`."""

    DATA: DataConfig = DataConfig()
    MODEL: ModelConfig = ModelConfig()
    PATT: PattConfig | None = None
    TRAIN: TrainConfig = TrainConfig()
    TEST: TrackingConfig = TrackingConfig()

    @property
    def search_factor(self) -> float:
        """The search factor at test time."""
        return self.TEST.SEARCH_FACTOR or self.DATA.SEARCH.FACTOR

    @property
    def template_factor(self) -> float:
        """The template factor at test time."""
        return self.TEST.TEMPLATE_FACTOR or self.DATA.TEMPLATE.FACTOR

    @property
    def is_student_only(self) -> bool:
        """Whether this is PATT with its teacher switched off. Another tracker's actor may still use the PATT keys."""
        return self.script == "patt" and self.PATT is not None and not self.PATT.ENABLED

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        stride = self.MODEL.BACKBONE.STRIDE
        for name, size, test_size in (
            ("SEARCH", self.DATA.SEARCH.SIZE, self.TEST.SEARCH_SIZE),
            ("TEMPLATE", self.DATA.TEMPLATE.SIZE, self.TEST.TEMPLATE_SIZE),
        ):
            if size % stride:
                raise ValueError(f"DATA.{name}.SIZE ({size}) is not a multiple of MODEL.BACKBONE.STRIDE ({stride})")
            if test_size not in (None, size):
                raise ValueError(f"TEST.{name}_SIZE ({test_size}) differs from DATA.{name}.SIZE ({size})")
        if self.PATT and self.PATT.ENABLED:
            if self.DATA.TEMPLATE.NUMBER < 2:
                raise ValueError("PATT needs DATA.TEMPLATE.NUMBER of 2 or more")
            if self.MODEL.BACKBONE.CE_LOC:
                raise ValueError("PATT predicts every search token, so MODEL.BACKBONE.CE_LOC must be empty")
        return self

    @model_validator(mode="after")
    def _refuse_unused_keys(self) -> Self:
        if not self.MODEL.BACKBONE.CE_LOC:
            _only_defaults(self.TRAIN, "TRAIN", ("CE_START_EPOCH", "CE_WARM_EPOCH"), "MODEL.BACKBONE.CE_LOC is empty")
        if self.DATA.TEMPLATE.NUMBER == 1:
            keys = ("UPDATE_RULE", "UPDATE_INTERVAL", "UPDATE_THRESHOLD")
            _only_defaults(self.TEST, "TEST", keys, "DATA.TEMPLATE.NUMBER is 1")
        return self


def _only_defaults(section: Section, name: str, keys: tuple[str, ...], reason: str) -> None:
    for key in keys:
        if getattr(section, key) != type(section).model_fields[key].default:
            raise ValueError(f"{name}.{key} has no effect while {reason}")
