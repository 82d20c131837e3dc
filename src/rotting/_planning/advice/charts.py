"""The points and bands that a report draws for each ad."""

import numpy as np

from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK
from rotting._planning.model.posterior import Belief
from rotting._planning.results import ArmChart, Band

DAYS_AHEAD = 2 * WEEK


def charts(outlook: Outlook) -> dict[str, ArmChart]:
    names, posterior, findings, panel = (
        outlook.ads.names,
        outlook.posterior,
        outlook.findings,
        outlook.panel,
    )
    dates = np.array([panel.date(day) for day in range(panel.days)])
    ages = panel.age + panel.impressions / 2
    fitted = np.array([ages, findings.path.rate, *findings.path.interval()])
    days = np.arange(DAYS_AHEAD + 1)[:, None]
    further = days * findings.pace / WEEK
    ahead = posterior.after(further, days)
    # The forecast goes on from where the fit ends, and the small step between them fades.
    step = (findings.now.mean - ahead.mean[0]) * 0.5**days
    ahead = Belief(ahead.mean + step, ahead.variance)
    forecast = np.array([panel.shown + further, ahead.rate, *ahead.interval()])
    forecast_for = findings.running & findings.has_rate
    result = {}
    for arm in np.flatnonzero(panel.shown * outlook.ads.has_clicks):
        rows = slice(*panel.starts[arm : arm + 2])
        result[names[arm]] = ArmChart(
            name=names[arm],
            days=tuple(dates[panel.day[rows]]),
            daily_impressions=tuple(panel.impressions[rows].tolist()),
            daily_rate=tuple((panel.successes[rows] / panel.impressions[rows]).tolist()),
            fitted=Band(*map(tuple, fitted[:, rows].tolist())),
            forecast=Band(*map(tuple, forecast[..., arm].tolist())) if forecast_for[arm] else None,
        )
    return result
