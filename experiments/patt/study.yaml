# The base of the study in docs/study.md. Its runs start from the quickstart's weights, and train on real data alone.
_BASE_: quickstart
DATA:
  TRAIN: {DATASETS_NAME: [data/starter/train, data/starter/stills], DATASETS_RATIO: [3, 1], SAMPLE_PER_EPOCH: 32000}
  VAL: {DATASETS_NAME: [data/starter/val], SAMPLE_PER_EPOCH: 2560}
  ECHO: {FACTOR: 8, BUFFER: 12000}
  VIDEO_CACHE: raw
PATT:
  LAMBDA: 60
  LEVELS: 3
  PREDICTOR: {DEPTH: 1, WIDTH: 192}
  EMA_DECAY: 0.985
TRAIN:
  EPOCH: 3
  VAL_EPOCH_INTERVAL: 3
  GLOBAL_BATCH_SIZE: 128
  BATCH_SIZE: 128
  NUM_WORKER: 2
  LR: 1e-3
  SCHEDULER: {WARMUP_STEPS: 40}
TEST:
  PRECISION: bf16
