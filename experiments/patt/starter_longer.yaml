# Trains the starter further on one GPU, with --init starter, and adds the model-labelled tracks. It has not been run,
# and is no part of the shipped weights.
_BASE_: starter
DATA:
  TRAIN:
    DATASETS_NAME: [SYNTHETIC, COLLAGE, data/starter/tight_boxes, data/starter/loose_boxes, data/starter/model_labelled]
    DATASETS_RATIO: [16, 50, 15, 2, 17]
    SAMPLE_PER_EPOCH: 256000
  SYNTHETIC: {SEED: 5}
  COLLAGE: {OBJECT_DIR: data/starter/objects, SEED: 2}
  AUGMENT: {ABSENT: 0.09}
  ECHO: {FACTOR: 16, BUFFER: 100000}
  VIDEO_CACHE: raw
PATT: {EMA_DECAY: 0.995}
TRAIN:
  SEED: 47
  EPOCH: 30
  GLOBAL_BATCH_SIZE: 512
  BATCH_SIZE: 512
  NUM_WORKER: 14
  COMPILE: true
  LR: 1.5e-3
  BACKBONE_MULTIPLIER: 0.2
  DROP_PATH_RATE: 0.05
  VAL_EPOCH_INTERVAL: 30
  SCHEDULER: {WARMUP_STEPS: 200}
