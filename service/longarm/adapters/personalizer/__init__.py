"""Azure Personalizer's rank, reward and activate. A loop is an experiment, an action an arm."""

from longarm.adapters.personalizer.routes import router

__all__ = ["router"]
