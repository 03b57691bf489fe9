"""Uses the file on a release from which nothing that it knows can be imported."""

import asyncio
import sys
from unittest.mock import patch

with (
    patch.dict(sys.modules, {"pipecat": None}),
    patch("importlib.metadata.version", return_value="9.0.0"),
):
    from deadair_pipecat import Guard, Monitor

    for _call in range(2):
        monitor = Monitor(object(), guard=Guard(tools=["pay"]))
        monitor.ask("pay")
        refusal = asyncio.run(monitor.confirm("pay"))
print(refusal)
