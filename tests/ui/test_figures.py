"""Times before today have a date."""

from datetime import datetime

from monitor.ui.render.figures import time_column, time_of_day


def at(day, hour, year=2026):
    return datetime(year, 12, day, hour, 5, 9).timestamp()


def test_a_time_has_a_date_unless_it_is_of_today():
    times = [time_of_day(each, at(30, 1)) for each in (at(30, 0), at(29, 23), at(30, 0, 2025))]
    assert times == ["00:05:09", "Dec 29 23:05", "Dec 30 2025 00:05"]


def test_a_column_names_each_day_once():
    times = [at(29, 22), None, at(29, 23), at(30, 0), at(30, 1)]
    assert time_column(times, at(30, 2), seconds=False) == ["Dec29", "", "23:05", "today", "01:05"]
    assert time_column(times[3:], at(30, 2), seconds=True) == ["00:05:09", "01:05:09"]
