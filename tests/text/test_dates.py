import random
from datetime import date, datetime, timedelta

import pytest

from radsift import InputError
from radsift.text.dates import read_dates

MARCH_5 = [
    *("2024-03-05", "2024/3/5", "2024.03.05", "2024-03-05T14:30:00Z", "2024-03-05 14:30:00.123+01:00"),
    *("20240305", "202403051430", "20240305143000.5-0500", "45356", "45356.604", " '2024-03-05' "),
    *("5 March 2024", "5th Mar 2024", "05-MAR-24", "05MAR2024", "05MAR2024:14:30:00"),
    *("March 5, 2024 2:30 PM", "5. März 2024"),
    *("Tuesday, March 5th, 2024 at 2pm", "Tue Mar  5 14:30:00 UTC 2024", "2024 Mar 5", "5 Mar 2024 1430"),
    *("2024年3月5日", "２０２４年３月５日（火） 14時30分", "令和6年3月5日", "R6.3.5", "24年3月5日"),
    *(date(2024, 3, 5), datetime(2024, 3, 5, 14, 30), 20240305),
]  # fmt: skip


def test_dates_as_people_write_them():
    assert [
        cell
        for cell, day in zip(MARCH_5, read_dates(MARCH_5).tolist(), strict=True)
        if day != date(2024, 3, 5)
    ] == []


def test_what_is_no_date_is_missing():
    cells = [
        "",
        None,
        float("nan"),
        "n/a",
        "March 2024",
        "2024",
        "2024-02-30",
        "12",
        "A1234567",
        "1/1/1",
        "9" * 5000,
    ]
    assert read_dates(cells).tolist() == [None] * len(cells)


@pytest.mark.parametrize(
    ("form", "order"),
    [("%d/%m/%Y", "dmy"), ("%m/%d/%Y %I:%M %p", "mdy"), ("%d.%m.%y", "dmy"), ("%m-%d-%y", "mdy")],
)
def test_a_column_shows_its_order(form, order):
    rng = random.Random(0)
    days = [date(2015, 1, 1) + timedelta(rng.randrange(4000)) for _ in range(60)]
    cells = [day.strftime(form) for day in days]
    assert read_dates(cells).tolist() == read_dates(cells, order).tolist() == days


@pytest.mark.parametrize(
    ("cells", "order", "message"),
    [
        (["4/4/2024", "03/04/2024"], None, "'03/04/2024' of report B .* 4 March 2024 or 3 April 2024"),
        (["13/04/2024", "03/04/2024", "04/13/2024"], None, "report B is ambiguous.*mixes both orders"),
        (["03/04/2024", "04/13/2024"], "dmy", "'04/13/2024' of report B does not fit the order dmy"),
    ],
)  # fmt: skip
def test_an_ambiguous_date_is_refused_by_name(cells, order, message):
    with pytest.raises(InputError, match=message):
        read_dates(cells, order, "ABC")
