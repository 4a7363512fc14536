# Load order. Names resolve the same in any order; this one reads best.
model_dir: .
model_files:
  - requirements.sysml
  - structure.sysml
  - behaviour.sysml
  - verification.sysml
