"""What the network has settled on before a run. The engine never calibrates."""

from pydantic import BaseModel, ConfigDict


class Design(BaseModel):
    """Plain data, made once and given to every worker."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    designed_against: str = "egc"
    backoff_db: float = 0.0
