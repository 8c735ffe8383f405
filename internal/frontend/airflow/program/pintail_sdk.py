"""Picks the adapter for the installed Task SDK. Each has the same names, and holds all that differs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import airflow

if TYPE_CHECKING or airflow.__version__.startswith("3.1."):
    import pintail_sdk_3_1 as sdk
else:
    import pintail_sdk_3_2 as sdk

__all__ = ["sdk"]
