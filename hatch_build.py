"""A build hook that copies the workflow's files into the wheel's package, where `lowmt.places.ROOT` finds them."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WorkflowBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            root = Path(self.root)
            patterns = runpy.run_path(str(root / "workflow_scripts/lowmt/places.py"))["WORKFLOW_FILE_PATTERNS"]
            paths = (path.relative_to(root) for pattern in patterns for path in root.glob(pattern))
            build_data["force_include"] |= {str(path): f"lowmt/workflow_files/{path}" for path in paths}
