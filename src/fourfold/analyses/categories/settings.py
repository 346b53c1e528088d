from pydantic import Field

from fourfold.analyses.corroboration.settings import Incomplete
from fourfold.analyses.settings import Analysis, Level
from fourfold.inputs.vocabulary import Data, Value


class Settings(Analysis):
    data: Data
    outcome: Incomplete = Field(description="The categories. List the undecided under `missing`.")
    lead: tuple[Value, Value] | None = Field(
        None, description="Bound the first one's lead over the second; by default, the commonest."
    )
    level: Level = 0.95
