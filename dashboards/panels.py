"""The kinds of panel that the dashboards are made of, each on one SQL query."""

from typing import TypeVar

from grafana_foundation_sdk.builders import barchart, common, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.runtime import UnknownDataquery
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.common import (
    DataSourceRef,
    GraphDrawStyle,
    StackingMode,
    VisibilityMode,
    VizOrientation,
)

DATA_SOURCE = DataSourceRef(type_val="grafana-postgresql-datasource", uid="pqdns")
Panel = TypeVar("Panel", barchart.Panel, stat.Panel, table.Panel, timeseries.Panel)
HALF, WHOLE = 12, 24


class Sql(Builder[Dataquery]):
    """The SDK has no builder for PostgreSQL's queries."""

    def __init__(self, sql: str) -> None:
        self.sql = " ".join(sql.split())

    def build(self) -> Dataquery:
        raw = {"editorMode": "code", "rawQuery": True, "rawSql": self.sql}
        return UnknownDataquery({"refId": "A", "format": "table", **raw})


def figures(title: str, about: str, sql: str) -> stat.Panel:
    values = common.ReduceDataOptions().calcs(["lastNotNull"])
    return _filled(stat.Panel(), title, about, sql).reduce_options(values).span(WHOLE).height(4)


def bars(title: str, about: str, sql: str, *, as_shares: bool = False) -> barchart.Panel:
    """The first column names the bars, and the others are stacked."""
    return (
        _filled(barchart.Panel(), title, about, sql)
        .orientation(VizOrientation.HORIZONTAL)
        .stacking(StackingMode.PERCENT if as_shares else StackingMode.NORMAL)
        .show_value(VisibilityMode.AUTO)
        .legend(_legend())
    )


def over_time(title: str, about: str, sql: str) -> timeseries.Panel:
    return (
        _filled(timeseries.Panel(), title, about, sql)
        .draw_style(GraphDrawStyle.BARS)
        .fill_opacity(80)
        .stacking(common.StackingConfig().mode(StackingMode.NORMAL))
        .legend(_legend())
        .span(WHOLE)
        .height(8)
    )


def listing(title: str, about: str, sql: str) -> table.Panel:
    return _filled(table.Panel(), title, about, sql).span(WHOLE)


def _legend() -> common.VizLegendOptions:
    return common.VizLegendOptions().show_legend(True)


def _filled(panel: Panel, title: str, about: str, sql: str) -> Panel:
    sized = panel.title(title).description(about).span(HALF).height(11)
    return sized.datasource(DATA_SOURCE).with_target(Sql(sql))
