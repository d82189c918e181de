# The fifth and longest of the runs that make `starter`, with --init from the fourth. It is sized for one GPU, and adds
# the model-labelled tracks. The learning rate stays constant.
_BASE_: starter_stage4
DATA:
  TRAIN:
    DATASETS_NAME: [SYNTHETIC, COLLAGE, data/starter/tight_boxes, data/starter/loose_boxes, data/starter/model_labelled]
    DATASETS_RATIO: [16, 50, 15, 2, 17]
    SAMPLE_PER_EPOCH: 256000
  VAL: {DATASETS_NAME: []}
  SYNTHETIC: {SEED: 5}
  COLLAGE: {OBJECT_DIR: data/starter/objects, SEED: 2}
  AUGMENT: {ABSENT: 0.09}
  ECHO: {FACTOR: 16, BUFFER: 100000}
  VIDEO_CACHE: raw
TRAIN:
  SEED: 47
  EPOCH: 100
  GLOBAL_BATCH_SIZE: 512
  BATCH_SIZE: 512
  NUM_WORKER: 13
  COMPILE: true
  LR: 1.5e-3
  BACKBONE_MULTIPLIER: 0.2
  DROP_PATH_RATE: 0.05
  SCHEDULER: {TYPE: step, WARMUP_STEPS: 200}
