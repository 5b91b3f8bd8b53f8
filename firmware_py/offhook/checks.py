"""Tests of a built-in grammar's value. The impossible is heard as it was said, and then refused."""

_MONTH_DAYS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


def is_luhn(digits: str) -> bool:
    total, is_doubled = 0, not len(digits) & 1
    for code in digits.encode():
        digit = (code - ord("0")) << is_doubled
        total += digit - 9 if digit > 9 else digit
        is_doubled = not is_doubled
    return total % 10 == 0


def is_date(date: str) -> bool:
    """`yyyymmdd`, with `?` for each figure that was not said."""
    year = int(date[:4].replace("?", "0"), 10)  # an unknown century may be the 21st
    month = int(date[4:6].replace("??", "01"), 10)
    day = int(date[6:].replace("??", "01"), 10)
    if month == 2 and day == 29:
        return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    return 1 <= month <= 12 and 1 <= day <= _MONTH_DAYS[month - 1] and date[:4] != "0000"


def is_time(time: str) -> bool:
    """`hhmm`, and then `h` for the 24-hour clock, or `a`, `p` or `?`."""
    hour = int(time[:2], 10)
    return int(time[2:4], 10) < 60 and (hour < 24 if time[4:] == "h" else 1 <= hour <= 12)


CHECKS = {"luhn": is_luhn, "date": is_date, "time": is_time}
