"""What goes wrong in a call. Each fault strikes the first asking of the question only."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Scenario:
    name: str
    about: str
    long_question: bool = False
    # What the provider does with the question's last sentence.
    speech: Literal["good", "empty", "error", "breaks", "late"] = "good"
    output: Literal["good", "drops", "lost", "off"] = "good"
    caller: Literal["yes", "no", "yes_at_once", "yes_halfway", "hangs_up"] = "yes"
    lookup_s: float = 0.3
    model_s: float = 0.2
    model_says_filler: bool = False
    transfer_fails: bool = False


SCENARIOS = {
    name: Scenario(name, **fields)
    for name, fields in json.loads(Path(__file__).with_name("scenarios.json").read_text()).items()
}
