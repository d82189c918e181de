# The base of the study in docs/study.md: a small tracker, trained from ImageNet weights on real data alone.
_BASE_: quickstart
DATA:
  SEARCH: {SIZE: 96, FACTOR: 3.0, CENTER_JITTER: 2.0}
  TEMPLATE: {SIZE: 48, FACTOR: 1.5, NUMBER: 3}
  TRAIN: {DATASETS_NAME: [data/starter/train, data/starter/stills], DATASETS_RATIO: [3, 1], SAMPLE_PER_EPOCH: 32000}
  VAL: {DATASETS_NAME: [data/starter/val], SAMPLE_PER_EPOCH: 1280}
  ECHO: {FACTOR: 2, BUFFER: 8000}
  VIDEO_CACHE: raw
MODEL:
  BACKBONE: {DEPTH: 4}
  HEAD: {NUM_CHANNELS: 64}
PATT:
  LAMBDA: 60
  LEVELS: 2
  EMA_DECAY: 0.985
  WARMUP_EPOCHS: 1
  PREDICTOR: {DEPTH: 1, WIDTH: 192}
TRAIN:
  GLOBAL_BATCH_SIZE: 32
  BATCH_SIZE: 32
  VAL_EPOCH_INTERVAL: 3
  PRINT_INTERVAL: 100
TEST:
  PRECISION: bf16
