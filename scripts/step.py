"""Usage: python scripts/step.py STUDY ID --allow-scripts"""

from fourfold.pipeline.runner import main
from fourfold.pipeline.stages.step import step

main(step)
